"""Copies out of a commit just what some paths need: their files, and all that those refer to."""

import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from kube_rehearse.cluster.git import FOLDER, LINK, SUBMODULE, Node, Store, convert_as_checked_out, is_ignored
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.gitops.flux.artifact import IGNORE_FILE
from kube_rehearse.manifests.kustomize.tree import strings_of
from kube_rehearse.manifests.syntax.documents import decode, documents_of

_Parts = tuple[str, ...]

_FILES_THAT_REFER = (*KUSTOMIZATION_NAMES, "Chart.yaml", "requirements.yaml")
_MANIFEST_EXTENSIONS = (".yaml", ".yml", ".json", IGNORE_FILE)
_MOST_LINKS_IN_A_PATH = 40


class OldTree:
    def __init__(self, top: str, commit: str, destination: Path, cleanup: ExitStack) -> None:
        self._top = Path(top)
        self._destination = destination
        self._cleanup = cleanup
        store = Store(top, cleanup)
        self._nodes: dict[_Parts, Node] = {(): store.root_of(commit)}
        self._links: dict[_Parts, _Parts] = {}
        self._copied: set[tuple[_Parts, bool]] = set()
        self._wanted: list[tuple[_Parts, bool]] = []
        self._written: set[_Parts] = set()
        self._charts: dict[_Parts, None] = {}
        self._differing: dict[Store, dict[Path, tuple[Path, str]]] = {}

    def copy(self, paths: list[Path], *, everything: bool = False) -> bool:
        """Of a plain folder only the manifests; of a kustomization or a chart, everything.

        Says whether that is more than had been copied.
        """
        written = len(self._written)
        self._wanted += [(path.parts, everything) for path in paths]
        self._wanted += [((*folder.parts, IGNORE_FILE), False) for path in paths for folder in path.parents]
        while self._wanted:
            wanted, everything = self._wanted.pop()
            parts = self._resolve(wanted, [_MOST_LINKS_IN_A_PATH])
            if parts is None or (parts, everything) in self._copied:
                continue
            self._copied.add((parts, everything))
            if self._nodes[parts].mode == FOLDER:
                self._copy_folder(parts, everything)
            else:
                self._write(parts[:-1], {parts[-1]: self._nodes[parts]})
        while self._differing:
            store, copies = self._differing.popitem()
            convert_as_checked_out(store.top, copies)
        return len(self._written) > written

    def make_links(self) -> None:
        """Links come last, and in folders that are already there, so that nothing is written through one.

        They are those of the commit, and links to the subcharts that the work tree can lend.
        """
        for link in self._links:
            self._destination.joinpath(*link[:-1]).mkdir(parents=True, exist_ok=True)
        for link, target in self._links.items():
            with suppress(FileExistsError):
                self._destination.joinpath(*link).symlink_to(self._destination.joinpath(*target))
        for chart in self._charts:
            from kube_rehearse.manifests.charts.lending import lend_dependencies

            lend_dependencies(self._top.joinpath(*chart), self._destination.joinpath(*chart), is_ignored)
        self._links, self._charts = {}, {}

    def _resolve(self, path: _Parts, links_left: list[int]) -> _Parts | None:
        """The path with no link or `..` in it. None if it is missing, loops or leaves the tree."""
        here: _Parts = ()
        for name in path:
            if name == ".." and here:
                here = here[:-1]
                continue
            node = self._children(here).get(name)
            if node is None:
                return None
            here = (*here, name)
            if node.mode != LINK:
                self._nodes.setdefault(here, node)
                self._open_submodule(here)
                continue
            links_left[0] -= 1
            target = Path(os.fsdecode(node.store.read_one(node.id)))
            if links_left[0] < 0 or (real := self._resolve(here[:-1] + target.parts, links_left)) is None:
                return None
            self._links[here] = real
            here = real
        return here

    def _children(self, parts: _Parts) -> dict[str, Node]:
        node = self._nodes[parts]
        return node.store.children(node.id) if node.mode == FOLDER else {}

    def _open_submodule(self, parts: _Parts) -> None:
        node = self._nodes[parts]
        if node.mode == SUBMODULE and (checkout := self._top.joinpath(*parts)).joinpath(".git").exists():
            self._nodes[parts] = Store(str(checkout), self._cleanup).root_of(node.id)

    def _copy_folder(self, parts: _Parts, everything: bool) -> None:
        children = self._children(parts)
        everything = everything or any(name in children for name in _FILES_THAT_REFER)
        files = {}
        for name, node in children.items():
            if node.mode in (FOLDER, LINK, SUBMODULE):
                self._wanted.append(((*parts, name), everything))
            elif everything or name.endswith(_MANIFEST_EXTENSIONS):
                files[name] = node
        self._write(parts, files)

    def _write(self, folder: _Parts, files: dict[str, Node]) -> None:
        files = {
            name: node
            for name, node in files.items()
            if node.mode != SUBMODULE and (*folder, name) not in self._written
        }
        if not files:
            return
        self._written.update((*folder, name) for name in files)
        path = self._destination.joinpath(*folder)
        path.mkdir(parents=True, exist_ok=True)
        store, checked_out = self._nodes[folder].store, self._top.joinpath(*folder)
        if "Chart.yaml" in files:
            self._charts[folder] = None
        contents = store.read([node.id for node in files.values()])
        for name, data in zip(files, contents, strict=True):
            (path / name).write_bytes(data)
            if _has_other_size(f"{checked_out}/{name}", len(data)):
                self._differing.setdefault(store, {})[checked_out / name] = (path / name, files[name].id)
            if name in _FILES_THAT_REFER:
                self._wanted += [(folder + reference.parts, True) for reference in _references_upward(data)]


def _has_other_size(file: str, size: int) -> bool:
    with suppress(OSError):
        status = os.lstat(file)
        return stat.S_ISREG(status.st_mode) and status.st_size != size
    return False


def _references_upward(data: bytes) -> list[Path]:
    """A kustomization's or chart's own folder is copied whole, so only what leaves it matters."""
    values = [document.parsed.value for document in documents_of(decode(data), lenient=True)]
    texts = [text.removeprefix("file://") for _, text in strings_of(values) if ".." in text]
    return [Path(name) for text in texts for name in (text, text.partition("=")[2]) if name]
