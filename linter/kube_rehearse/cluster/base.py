"""`--base`: the same input as it was in an older revision, or in another folder."""

import glob
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from pathlib import Path

from kube_rehearse.cluster import git
from kube_rehearse.manifests.charts.references import files_set_by, is_remote
from kube_rehearse.manifests.files import STDIN, kustomization_in, matches_of
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.sources import Omission
from kube_rehearse.model.targets import InputOptions


@contextmanager
def base_input(base: str, options: InputOptions) -> Iterator[InputOptions]:
    """Options that point into the old tree, without the paths that it lacks."""
    if os.path.exists(base):
        _refuse_if_also_a_ref(base)
        yield _from_path(base, options)
        return
    import tempfile

    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rehearse-base-"))).resolve()
        try:
            old = _from_git(base, options, folder, cleanup)
        except OSError as error:
            raise CannotRunError(f"cannot copy the files of --base {base}: {error.strerror}") from None
        yield old


def _refuse_if_also_a_ref(base: str) -> None:
    spelt_as_path = (
        os.path.isabs(base) or base.startswith(".") or base.endswith(("/", ".yaml", ".yml", ".json"))
    )
    if not spelt_as_path and shutil.which("git") and git.commit_named(".", base):
        raise CannotRunError(
            f"--base {base} is both a path and a git ref; write ./{base} or refs/heads/{base}"
        )


def _sources(options: InputOptions) -> list[str]:
    chart = None if is_remote(options) else options.chart
    return [path for path in (*options.files, options.kustomize, chart) if path]


def _from_path(base: str, options: InputOptions) -> InputOptions:
    if _is_checkout(base, options):
        return _moved(options, lambda path: os.path.join(base, path) if _is_below(path) else None)
    old = options._replace(files=(), kustomize=None, chart=None)
    if options.kustomize and kustomization_in(base):
        return old._replace(kustomize=base)
    if options.chart and (Path(base, "Chart.yaml").exists() or base.endswith(".tgz")):
        return old._replace(chart=base, chart_repo=None)
    return old._replace(files=(os.path.join(".", base) if base == STDIN else base,), values=(), set_values=())


def _is_below(path: str) -> bool:
    return path != STDIN and not os.path.isabs(path) and ".." not in Path(path).parts


def _is_checkout(base: str, options: InputOptions) -> bool:
    """Whether the folder is an old copy of the working directory, and not of the input itself."""
    if is_remote(options):
        return (
            os.path.isdir(base)
            and any(Path(base, name).exists() for name in (".git", *options.values))
            and not Path(base, "Chart.yaml").exists()
        )
    sources = _sources(options)
    if not os.path.isdir(base) or not all(map(_is_below, sources)):
        return False
    firsts = [Path(base, *Path(source).parts[:1]) for source in sources]
    return Path(base, ".git").exists() or any(matches_of(str(first)) for first in firsts)


def _moved(options: InputOptions, move: Callable[[str], str | None]) -> InputOptions:
    """`move` gives None for a path outside the tree, which has no older version and so stays as it is."""

    def old(path: str | None) -> str | None:
        moved = move(path) if path and path != STDIN else None
        return path if moved is None else moved if matches_of(moved) else None

    def all_old(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(old, paths)))

    kustomize = old(options.kustomize)
    return options._replace(
        files=all_old(options.files),
        kustomize=kustomize if kustomize and kustomization_in(kustomize) else None,
        chart=options.chart if is_remote(options) else old(options.chart),
        values=all_old(options.values),
        set_file=tuple(f"{key}={path}" for key, new in files_set_by(options.set_file) if (path := old(new))),
        crds=all_old(options.crds),
        application=old(options.application) or options.application,
    )


def _from_git(ref: str, options: InputOptions, folder: Path, cleanup: ExitStack) -> InputOptions:
    from kube_rehearse.cluster.old_tree import OldTree
    from kube_rehearse.cluster.renames import former_paths

    if STDIN in options.files:
        raise CannotRunError(f"--base {ref} is not a path, and git has no older version of standard input")
    versioned = [path for path in (*options.files, options.kustomize) if path]
    top = git.top_level(_existing_folder(versioned[0] if versioned else options.chart or "."), ref)
    if outside := [path for path in versioned if _within(top, path) is None]:
        raise CannotRunError(f"{outside[0]} is outside the repository {top}, so --base {ref} cannot hold it")

    moved_from: dict[Path, Path] = {}

    def in_copy(path: str) -> str | None:
        """What git ignores, such as decrypted values, has no history."""
        within = _within(top, path)
        within = within and moved_from.get(within, within)
        is_versioned = within and (matches_of(str(folder / within)) or not git.is_ignored(path))
        return str(folder / within) if within and is_versioned else None

    values = (*options.values, *(path for _, path in files_set_by(options.set_file)))
    if commit := git.base_commit(top, ref):
        named = filter(None, (*_sources(options), *values, *options.crds, options.application))
        paths = [_before_wildcards(path, inside) for path in named if (inside := _within(top, path))]
        tree = OldTree(top, commit, folder, cleanup)
        tree.copy(paths)
        if lacking := [path for path in paths if not (folder / path).exists()]:
            moved_from = former_paths(top, commit, lacking)
            tree.copy(list(moved_from.values()))
        # It marks how far up a kustomization may read under Flux.
        (folder / ".git").touch()
        if options.application:
            tree.copy(_old_components(_moved(options, in_copy), folder))
        tree.make_links()
    return _moved(options, in_copy)


def without_history(new: InputOptions, old: InputOptions) -> tuple[Omission, ...]:
    """The input that `base_input` left as it is today, and that is so compared only with itself."""
    same = [path for path in (*new.files, new.kustomize) if path and path in (*old.files, old.kustomize)]
    if new.chart and _chart_inputs(old) == _chart_inputs(new):
        from kube_rehearse.remote.urls import without_credentials

        same.append(without_credentials(new.chart))
    remedy = "give --base a folder or an archive that holds the old revision, or compare with the cluster"
    return tuple(
        Omission(f"{path} was not compared, as the base has no history of it", remedy) for path in same
    )


def _chart_inputs(options: InputOptions) -> tuple[object, ...]:
    return options.chart, options.values, tuple(files_set_by(options.set_file))


def _old_components(old: InputOptions, folder: Path) -> list[Path]:
    from kube_rehearse.manifests.gitops.given_input import components_of

    return [path.relative_to(folder) for path in map(Path, components_of(old)) if path.is_relative_to(folder)]


def _existing_folder(path: str) -> str:
    absolute = Path(os.path.abspath(path))
    return str(next(folder for folder in (absolute, *absolute.parents) if os.path.isdir(folder)))


def _within(top: str, path: str) -> Path | None:
    spellings = (Path(os.path.abspath(path)), Path(os.path.realpath(path)))
    return next((one.relative_to(top) for one in spellings if one.is_relative_to(top)), None)


def _before_wildcards(path: str, inside: Path) -> Path:
    if os.path.exists(path):
        return inside
    return Path(*takewhile(lambda part: part == glob.escape(part), inside.parts))
