"""Finds revision stamps in labels, annotations and env values."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig_list, dig_map, dig_text
from kube_rehearse.model.workloads import TEMPLATE, template_of
from kube_rehearse_schemas.stamps import NEVER_STAMPS, RANDOM_LOOKING, STAMPS, StampPattern


class Stamp(NamedTuple):
    path: FieldPath
    place: str
    """`label`, `annotation` or `env`."""
    name: str
    what: str
    covers: str = ""
    """For a checksum, the stamp of another object that moves it."""

    def __str__(self) -> str:
        return f"{self.place} {self.name}" + (f", which covers {self.covers}" if self.covers else "")


def what_stamp(place: str, name: str, value: object) -> str | None:
    """What kind of stamp this is, if any."""
    if isinstance(value, Unknown):
        return next((pattern.what for pattern in _patterns_for(name, place == "env") if pattern.name), None)
    return _what_text(name, place == "env", value[:200]) if isinstance(value, str) else None


@lru_cache(maxsize=4096)
def _what_text(name: str, in_env: bool, text: str) -> str | None:
    for pattern in _patterns_for(name, in_env):
        if re.fullmatch(pattern.value, text):
            return pattern.what
    return None


def looks_random(name: str, old: object, new: object) -> bool:
    if not (isinstance(old, str) and isinstance(new, str) and len(old) == len(new) <= 64):
        return False
    return bool(_patterns_for(name, False)) and any(
        re.fullmatch(RANDOM_LOOKING, value) for value in (old, new)
    )


def stamps_in(labels: Json, path: FieldPath, place: str = "label") -> Iterator[Stamp]:
    for name, value in labels.items():
        if what := what_stamp(place, name, value):
            yield Stamp((*path, name), place, name, what)


def template_stamps(workload: Json | None) -> Iterator[Stamp]:
    template = template_of(workload)
    metadata, spec = dig_map(template, "metadata"), dig_map(template, "spec")
    for key, place in (("labels", "label"), ("annotations", "annotation")):
        if key in metadata:
            yield from stamps_in(dig_map(metadata, key), (*TEMPLATE, "metadata", key), place)
    for group in ("initContainers", "containers"):
        for number, container in enumerate(dig_list(spec, group) if group in spec else ()):
            yield from _env_stamps(container, (*TEMPLATE, "spec", group, number, "env"))


def _env_stamps(container: Json, path: FieldPath) -> list[Stamp]:
    """A variable that the container's command or another variable expands does configure something."""
    stamps = [
        Stamp((*path, index, "value"), "env", name, what)
        for index, variable in enumerate(dig_list(container, "env"))
        if (name := dig_text(variable, "name")) and (what := what_stamp("env", name, variable.get("value")))
    ]
    expanded = set(re.findall(r"\$\(([\w.-]+)\)", str(container))) if stamps else set()
    return [stamp for stamp in stamps if stamp.name not in expanded]


@cache
def _patterns_for(name: str, in_env: bool) -> tuple[StampPattern, ...]:
    if re.search(NEVER_STAMPS, _words(name)):
        return ()
    words = _words(name.rpartition("/")[2])
    return tuple(pattern for pattern in STAMPS if pattern.in_env >= in_env and re.search(pattern.name, words))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:300])).lower()
