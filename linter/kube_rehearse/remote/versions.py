"""Versions and ranges as Masterminds/semver reads them, which Helm, Flux and Argo CD all use."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_SUFFIXES = r"(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
_VERSION = re.compile(r"v?([0-9]{1,19})(?:\.([0-9]{1,19}))?(?:\.([0-9]{1,19}))?" + _SUFFIXES)
_PART = r"([0-9]{1,19}|[xX*])"
_PARTIAL = rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIXES}"
_COMPARISON = re.compile(rf"\s*(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*{_PARTIAL}(?:\s*,|\s+|$)")
_HYPHEN_RANGE = re.compile(r"([^\s,|]+)\s+-\s+([^\s,|]+)")
_SYNONYMS = {"=>": ">=", "=<": "<=", "~>": "~", "": "="}


class Version(NamedTuple):
    """Tuples of this type sort by precedence."""

    numbers: tuple[int, ...]
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]


class _Comparison(NamedTuple):
    operator: str
    version: Version
    stated: int
    """How many numbers come before the first wildcard or missing one."""

    def holds(self, version: Version) -> bool:
        own, stated = self.version, self.stated

        def shares(count: int) -> bool:
            return version.numbers[:count] == own.numbers[:count]

        match self.operator:
            case "=":
                return version == own if stated == 3 else version >= own and shares(stated)
            case "!=":
                return version != own if stated in (0, 3) else not shares(stated)
            case ">":
                return version > own and (stated in (0, 3) or not shares(stated))
            case "<":
                return version < own
            case ">=":
                return version >= own
            case "<=":
                return version <= own or (stated < 3 and shares(stated or 2))
            case "~":
                return version >= own and ((stated == 3 and not any(own.numbers)) or shares(min(stated, 2)))
        first_nonzero = next((at for at, number in enumerate(own.numbers) if number), 2)
        return version >= own and shares(min(first_nonzero + 1, stated or 3))


def parse_version(text: str) -> Version | None:
    match = _VERSION.fullmatch(text)
    return _version(match.groups()[:3], match[4]) if match else None


def is_exact(wanted: str) -> bool:
    """Whether it names one version. `1.2` is a range."""
    match = _VERSION.fullmatch(wanted)
    return match is not None and match[3] is not None


def is_range(wanted: str) -> bool:
    return _alternatives(wanted) is not None


def best_match(wanted: str, offered: Iterable[str]) -> str | None:
    """The version that is spelt as `wanted`, or else the highest in that range. An empty range is `*`."""
    offered = list(offered)
    if wanted in offered:
        return wanted
    alternatives = _alternatives(wanted or "*") or []
    matching = [
        (version, text)
        for text in offered
        if (version := parse_version(text)) and any(_satisfies(version, one) for one in alternatives)
    ]
    return max(matching)[1] if matching else None


def _satisfies(version: Version, comparisons: list[_Comparison]) -> bool:
    """A prerelease counts only where the range itself names one."""
    if not version.is_release and all(one.version.is_release for one in comparisons):
        return False
    return all(one.holds(version) for one in comparisons)


def _alternatives(text: str) -> list[list[_Comparison]] | None:
    alternatives = []
    for part in _HYPHEN_RANGE.sub(r">=\1 <=\2", text).split("||"):
        matches = list(_COMPARISON.finditer(part))
        if not matches or "".join(match[0] for match in matches).strip() != part.strip():
            return None
        alternatives.append([_comparison(match) for match in matches])
    return alternatives


def _comparison(match: re.Match[str]) -> _Comparison:
    operator, *parts, prerelease = match.groups()
    stated = next((at for at, part in enumerate(parts) if not (part or "").isdigit()), 3)
    return _Comparison(_SYNONYMS.get(operator, operator), _version(parts[:stated], prerelease), stated)


def _version(parts: Iterable[str | None], prerelease: str | None) -> Version:
    numbers = (*(int(part or 0) for part in parts), 0, 0, 0)[:3]
    words = prerelease.split(".") if prerelease else []
    ranked = (
        (False, int(word), "") if word.isdigit() and len(word) < 20 else (True, 0, word) for word in words
    )
    return Version(numbers, not words, tuple(ranked))


def version_in(file_name: str, chart: str) -> str | None:
    """The version of `NAME-VERSION.tgz`, if that is an archive of this chart."""
    version = file_name.removeprefix(f"{chart}-").removesuffix(".tgz")
    return version if file_name == f"{chart}-{version}.tgz" and parse_version(version) else None
