"""A chart with its dependencies in place, and what its templates are seen to do. Releases share one."""

import base64
import os
import re
import threading
import zlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from kube_rehearse.files import repository_of
from kube_rehearse.manifests.charts.actions import ACTION, code_in
from kube_rehearse.manifests.charts.dependencies import dependencies_of, subcharts_of, with_dependencies
from kube_rehearse.manifests.charts.edits import API_QUESTION, Edits, edited, is_remote_schema
from kube_rehearse.manifests.charts.files import VALUES_YAML, ChartFiles, packed
from kube_rehearse.remote.store import Store

_STRING_OF_WORDS = re.compile(rb'"(?>(?:[^"\\{\n]++|\\.)*)"')
_CALL = rb"(?<![\w.$])(?:%s)(?![\w.])"
_LOOKUP = re.compile(_CALL % b"lookup")
_CLOCK = re.compile(_CALL % b"now|ago")
_RANDOM = re.compile(
    _CALL
    % rb"rand(?:Alpha|AlphaNum|Ascii|Bytes|Int|Numeric)|gen(?:CA|PrivateKey|SelfSignedCert|SignedCert)\w*"
    rb"|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|values"
)
_KEYS = re.compile(_CALL % b"keys")
_ORDER_IS_MOOT = re.compile(_CALL % b"sortAlpha|len|has|mustHas|empty|first")
_LOOP = re.compile(rb"\s*range\b")
_WRITES_PART_OF_AN_OBJECT = re.compile(rb"indent [1-9]|\b(?:toYaml|toJson|append|join)\b")
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*#.*")


class Calls(NamedTuple):
    """What in a chart or its values may give another result on another render."""

    lookup: bool
    clock: bool
    random: bool
    key_order: bool


def calls_in(texts: Iterable[bytes]) -> Calls:
    """Any file or value may be a template, by way of `tpl`."""
    actions = {text: [_STRING_OF_WORDS.sub(b'""', one) for one in code_in(text)] for text in texts}
    code = b"\n".join(one for own in actions.values() for one in own)
    key_order = any(_shows_key_order(text, own) for text, own in actions.items())
    return Calls(bool(_LOOKUP.search(code)), bool(_CLOCK.search(code)), bool(_RANDOM.search(code)), key_order)


def _shows_key_order(text: bytes, actions: list[bytes]) -> bool:
    """Not in a file that only loops over whole objects, which Helm sorts anyway."""
    unsorted = [one for one in actions if _KEYS.search(one) and not _ORDER_IS_MOOT.search(one)]
    return bool(unsorted) and (
        not all(map(_LOOP.match, unsorted))
        or bool(ACTION.sub(b"", text).strip(b"- \t\r\n"))
        or any(map(_WRITES_PART_OF_AN_OBJECT.search, actions))
    )


class Chart:
    def __init__(self, path: Path, label: str, store: Store, within: Path | None) -> None:
        files, self.folders, self.stale = with_dependencies(path, label, store, within)
        self.files = {name: data for name, data in files.items() if not is_remote_schema(name, data)}
        self.has_remote_schema = len(self.files) < len(files)
        texts = [data for name, data in files.items() if b"{{" in data and name.name != "README.md"]
        self.calls = calls_in(texts)
        self.uses_revision = any(b".Release.Revision" in text for text in texts)
        self.asked_apis = frozenset(
            api.decode(errors="replace") for text in texts for api in API_QUESTION.findall(text)
        )
        self.stored_size = self._stored_size()
        self._archives: dict[Edits, bytes] = {}
        self._packing = threading.Lock()

    def archive(self, edits: Edits, more: ChartFiles) -> bytes:
        """The edited copy that helm renders. `more` replaces or adds files."""
        if more:
            return packed(edited(self.files | more, edits))
        with self._packing:
            if edits not in self._archives:
                self._archives[edits] = packed(edited(self.files, edits))
            return self._archives[edits]

    @cached_property
    def subcharts(self) -> dict[tuple[str, ...], PurePosixPath]:
        """Each chart's folder, the top one's first, by the names or aliases that lead to it."""
        found: list[tuple[tuple[str, ...], PurePosixPath]] = [((), PurePosixPath())]
        for names, folder in found:
            declared = dependencies_of(self.files, folder)
            for subchart, (name, version) in subcharts_of(self.files, folder).items():
                aliases = [one.alias or name for one in declared if one.accepts(name, version)]
                found += [((*names, alias), subchart) for alias in aliases or [name]]
        return dict(found)

    def _stored_size(self) -> int:
        """A record holds the chart's files in base64 and its values without comments, and no subchart."""
        stored = (
            _COMMENT_LINE.sub(b"", data) if name == VALUES_YAML else base64.b64encode(data)
            for name, data in self.files.items()
            if name.parts[0] != "charts"
        )
        return len(zlib.compress(b"".join(stored)))


def load_chart(path: Path, label: str, store: Store, *, may_leave_repository: bool = False) -> Chart:
    """With its dependencies, which the store downloads if it may. It is read once for each store."""
    within = None if may_leave_repository or not path.is_dir() else _work_tree_with(path)
    return store.once((Chart, path.absolute(), within), lambda: Chart(path, label, store, within))


def _work_tree_with(path: Path) -> Path | None:
    """The copy of a base and a download have no links that leave them."""
    top = Path(repository_of("."))
    return top if Path(os.path.abspath(path)).is_relative_to(top) else None
