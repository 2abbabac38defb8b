"""A kustomization as an input: checked, built, and traced back to its files."""

import os
import re
from collections.abc import Iterator

from kube_rehearse.files import repository_of
from kube_rehearse.manifests import problems
from kube_rehearse.manifests.comments import ignore_comments
from kube_rehearse.manifests.dialects import DIALECTS, Dialect
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.kustomize.failures import build_problem, explained
from kube_rehearse.manifests.kustomize.memory import remembered_build
from kube_rehearse.manifests.kustomize.program import Run, build_command
from kube_rehearse.manifests.kustomize.provenance import BuiltOrigin, Provenance
from kube_rehearse.manifests.kustomize.rendered import carry_over, rendered_in
from kube_rehearse.manifests.kustomize.tree import DEEPEST_LAYER, MOST_LAYERS, Tree
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.manifests.syntax.errors import LimitError
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.sources import IGNORE_COMMENT, Input, Manifest, ReadProblem
from kube_rehearse.remote.store import Store

_OUTSIDE = "is not in or below"
_ALIAS = re.compile(rb"\*[\w-]")
# So few aliases cannot make a file more than about eighty times as large.
_FEW_ALIASES = 12


def build(folder: str, dialect_name: str, *, allow_remote: bool) -> Input:
    if not kustomization_in(folder):
        reason = "holds no kustomization.yaml" if os.path.exists(folder) else "does not exist"
        raise CannotRunError(f"the folder {folder} {reason}")
    store = Store(allow_remote=allow_remote, no_cache=True)
    return build_tree(Tree(folder), DIALECTS[dialect_name], repository_of(folder), store)


def build_tree(
    tree: Tree, dialect: Dialect, root: str, store: Store, *, unrestricted: bool | None = None
) -> Input:
    """No file outside `root` is read. `unrestricted` is Argo CD's build option, where that is known."""
    if tree.remote and not store.allow_remote:
        place = tree.remote[0].location
        raise CannotRunError(
            f"{place.file}:{place.line}: this would be fetched from elsewhere; "
            "pass --allow-remote to let kustomize do so"
        )
    if unsafe := list(_reasons_not_to_build(tree, dialect)):
        return Input(problems=unsafe)
    is_contained = _stays_in(root, tree)
    command = build_command(for_controller=dialect.build_command is not None)
    run = Run(command, store.allow_remote, is_contained and (dialect.builds_folders or bool(unrestricted)))
    output, error = remembered_build(tree, run, on_disk=not store.no_cache)
    doubts = []
    if error and _OUTSIDE in error and dialect.builds_top and is_contained and unrestricted is None:
        output, error = remembered_build(tree, run._replace(unrestricted=True), on_disk=not store.no_cache)
        doubts.append(_needs_build_options(tree))
    if error is not None:
        omissions = [omission for rendered in rendered_in(tree) for omission in rendered.omissions]
        return Input(problems=explained(tree, error, dialect, is_whole=not omissions), omissions=omissions)
    built = read_text(decode(output), f"<built from {tree.shown(tree.top.folder)}>", "kubectl")
    built.problems += doubts
    provenance = Provenance(tree)
    built.manifests = [Manifest(one.body, BuiltOrigin(provenance, one.body)) for one in built.manifests]
    commented = (path for path in tree.yaml_files if IGNORE_COMMENT.encode() in (tree.contents(path) or b""))
    origins = tree.kustomizations + _documents_of(tree, commented)
    built.ignore_comments = list(dict.fromkeys(one for origin in origins for one in ignore_comments(origin)))
    for rendered in rendered_in(tree):
        carry_over(rendered, built)
    return built


def _documents_of(tree: Tree, paths: Iterator[str]) -> list[TextOrigin]:
    return [origin for path in paths for origin in tree.documents_in("", path)]


def _reasons_not_to_build(tree: Tree, dialect: Dialect) -> Iterator[ReadProblem]:
    """What we cannot read might refer to anything, and kustomize has no limits of its own."""
    suspects = _documents_of(tree, (path for path in tree.yaml_files if _may_be_huge(tree.contents(path))))
    past_limit = [origin for origin in suspects if isinstance(origin.document.error, LimitError)]
    for origin in tree.kustomizations + past_limit:
        if origin.document.error:
            yield problems.unreadable(origin, origin.document.error, dialect)
    for reference in tree.excess[:1]:
        reason = f"it includes over {MOST_LAYERS:,} kustomizations, or nests them over {DEEPEST_LAYER} deep"
        yield problems.past_limit(reason, reference.location)
    for reference in tree.cycles[:1]:
        yield build_problem("this kustomization includes itself", "remove the entry", reference.location)


def _may_be_huge(data: bytes | None) -> bool:
    return data is None or len(_ALIAS.findall(data.replace(b"\0", b""))) > _FEW_ALIASES


def _stays_in(root: str, tree: Tree) -> bool:
    outside = [file for file in tree.files if not file.startswith(os.path.join(tree.top.folder, ""))]
    folders = (root, *tree.fetched) if outside else ()
    allowed = tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)
    return all(file.startswith(allowed) for file in outside)


def _needs_build_options(tree: Tree) -> ReadProblem:
    return ReadProblem(
        problems.KUSTOMIZE_BUILD,
        Severity.WARNING,
        "the kustomization reads a file outside its folder, which Argo CD refuses by default",
        "check that kustomize.buildOptions in argocd-cm has `--load-restrictor LoadRestrictionsNone`",
        tree.top.origin.locate(()),
    )
