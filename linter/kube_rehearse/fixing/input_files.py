"""The files that an input is read from, and which of them may be written."""

import os
from pathlib import Path

from kube_rehearse.files import repository_of
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import STDIN, Entry, entries_of, kustomization_in
from kube_rehearse.manifests.kustomize.tree import Tree
from kube_rehearse.model.targets import InputOptions


class InputFiles:
    def __init__(self, options: InputOptions, dialect: str) -> None:
        self.names: dict[str, str] = {}
        """Each file by its absolute path, with the name that reports give it."""
        self.kustomizations: list[str] = []
        self.is_streamed = False
        """Part of the input can be read only once."""
        self._own: set[Path] = set()
        entries = [Entry(options.kustomize, is_kustomization=True)] if options.kustomize else []
        for argument in options.files:
            entries += entries_of(argument, DIALECTS[dialect], recursive=options.recursive, missing_ok=True)
        for entry in entries:
            if entry.is_kustomization:
                self._add_kustomization(entry.path)
            elif entry.path != STDIN and Path(entry.path).is_file():
                self._add(entry.path, is_own=_leads_nowhere_else(entry.path))
            elif not entry.scanned:
                self.is_streamed = True
        self.real_paths = {Path(path).resolve() for path in self.names}

    def owns(self, file: str) -> bool:
        return not Path(file).is_symlink() and Path(file).resolve() in self._own

    def may_add_to(self, folder: Path) -> bool:
        return folder.is_relative_to(repository_of(".")) or any(file.parent == folder for file in self._own)

    def _add(self, name: str, *, is_own: bool) -> None:
        self.names.setdefault(os.path.abspath(name), name)  # noqa: PTH100 (a link must keep its own name)
        if is_own and not Path(name).is_symlink():
            self._own.add(Path(name).resolve())

    def _add_kustomization(self, folder: str) -> None:
        """A kustomization may name any path, so its own files end where its repository does."""
        if not kustomization_in(folder):
            return
        self.kustomizations.append(folder)
        tree = Tree(folder)
        bounds = (Path(repository_of(folder)), Path(folder).resolve()) if _leads_nowhere_else(folder) else ()
        for file in (*(origin.file for origin in tree.kustomizations), *tree.documents, *tree.files):
            if Path(file).is_file():
                name = file if Path(folder).is_absolute() else os.path.relpath(file)
                self._add(name, is_own=any(map(Path(file).resolve().is_relative_to, bounds)))


def _leads_nowhere_else(path: str) -> bool:
    """Whether any links on the way stay within the repository."""
    real = Path(path).resolve()
    return str(real) == os.path.abspath(path) or real.is_relative_to(repository_of("."))  # noqa: PTH100
