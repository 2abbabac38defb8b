"""A kustomization as an input: checked, built, and explained when the build fails."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.comments import ignore_comments
from kube_rehearse.manifests.dialects import DIALECTS, Dialect
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.kustomize.memory import remembered_build
from kube_rehearse.manifests.kustomize.provenance import BuiltOrigin, Provenance
from kube_rehearse.manifests.kustomize.tree import DEEPEST_LAYER, MOST_LAYERS, Tree
from kube_rehearse.manifests.origins import TextOrigin, may_hold_secret
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.manifests.syntax.errors import LimitError
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Input, Manifest, ReadProblem
from kube_rehearse.model.values import dig_map

_NEEDS_MORE_THAN_WE_RUN = re.compile(
    r"must specify --enable-helm|external plugins disabled|unable to find plugin root"
)
_DUPLICATE = re.compile(r"already registered id: (\w+)\.\S+?/(\S+)\.[^.\s]+")
_NO_TARGET = re.compile(
    r"no (?:matches for Id|resource matches strategic merge patch) \"?(\w+)\.\S+?/(\S+)\.[^.\s]+"
)
_SAFE_TO_QUOTE = re.compile(
    r"""security; file '[^']*' is not in or below '[^']*'|unknown field "\w+"|kustomization.yaml is empty"""
    r"|missing (?:metadata.name|kind)|\w+ operation does not apply: doc is missing (?:path|key)"
    r"|considering field '[\w/\[\]]+' of object \w+"
)
_OUTSIDE = "is not in or below"
# kustomize 5.7 looks for image volumes in every object, and trips over a PodSecurityPolicy's `volumes`.
_FAULT_OF_THE_PROGRAM = "considering field 'spec/volumes[]/image/reference'"
_LONGEST_REASON = 300


def build(folder: str, dialect_name: str, *, allow_remote: bool, beside: str | None = None) -> Input:
    """`beside` is the user's folder, when `folder` is a temporary one that wraps it."""
    if not kustomization_in(folder):
        reason = "holds no kustomization.yaml" if os.path.exists(folder) else "does not exist"
        raise CannotRunError(f"the folder {folder} {reason}")
    dialect = DIALECTS[dialect_name]
    tree = Tree(folder)
    if tree.remote and not allow_remote:
        place = tree.remote[0].location
        raise CannotRunError(
            f"{place.file}:{place.line}: this would be fetched from elsewhere; "
            "pass --allow-remote to let kustomize do so"
        )
    if unsafe := list(_reasons_not_to_build(tree, dialect)):
        return Input(problems=unsafe)
    unrestricted = dialect.builds_folders and _stays_in_repository(tree, beside or folder)
    output, error = remembered_build(tree, folder, allow_remote=allow_remote, unrestricted=unrestricted)
    doubts = []
    if error and _OUTSIDE in error and dialect.builds_top and _stays_in_repository(tree, beside or folder):
        output, error = remembered_build(tree, folder, allow_remote=allow_remote, unrestricted=True)
        doubts.append(_needs_build_options(tree))
    if error is not None:
        _refuse_to_blame_the_input(beside or folder, error, dialect)
        return Input(problems=list(_faults_in_files(tree, dialect)) or [_failure(tree, folder, error)])
    built = read_text(decode(output), f"<built from {folder}>", "kubectl")
    built.problems += doubts
    provenance = Provenance(tree)
    built.manifests = [Manifest(one.body, BuiltOrigin(provenance, one.body)) for one in built.manifests]
    origins = tree.kustomizations + _documents(tree)
    built.ignore_comments = list(dict.fromkeys(one for origin in origins for one in ignore_comments(origin)))
    return built


def _documents(tree: Tree) -> list[TextOrigin]:
    return [origin for origins in tree.documents.values() for origin in origins]


def _reasons_not_to_build(tree: Tree, dialect: Dialect) -> Iterator[ReadProblem]:
    """What we cannot read might refer to anything, and kustomize has no limits of its own."""
    past_limit = [origin for origin in _documents(tree) if isinstance(origin.document.error, LimitError)]
    for origin in tree.kustomizations + past_limit:
        if origin.document.error:
            yield problems.unreadable(origin, origin.document.error, dialect)
    for reference in tree.excess[:1]:
        reason = f"it includes over {MOST_LAYERS:,} kustomizations, or nests them over {DEEPEST_LAYER} deep"
        yield problems.past_limit(reason, reference.location)
    for reference in tree.cycles[:1]:
        yield _problem("this kustomization includes itself", "remove the entry", reference.location)


def _stays_in_repository(tree: Tree, source: str) -> bool:
    """Flux lets a build read any file of its source, and no other."""
    folder = Path(source).resolve()
    root = next((path for path in (folder, *folder.parents) if (path / ".git").exists()), Path.cwd())
    allowed = (root, folder, tree.top.folder)
    return all(any(Path(file).is_relative_to(one) for one in allowed) for file in tree.files)


def _needs_build_options(tree: Tree) -> ReadProblem:
    return ReadProblem(
        problems.KUSTOMIZE_BUILD,
        Severity.WARNING,
        "the kustomization reads a file outside its folder, which Argo CD refuses by default",
        "check that kustomize.buildOptions in argocd-cm has `--load-restrictor LoadRestrictionsNone`",
        tree.top.origin.locate(()),
    )


def _refuse_to_blame_the_input(folder: str, error: str, dialect: Dialect) -> None:
    """A controller has a kustomize of its own."""
    if _FAULT_OF_THE_PROGRAM in error and (dialect.builds_top or dialect.builds_folders):
        raise CannotRunError(
            f"this version of kustomize cannot set the images of {folder} beside a PodSecurityPolicy; "
            f"set KUBECTL_PATH to a kubectl whose kustomize is as old as that of your {dialect.reader}"
        )


def _faults_in_files(tree: Tree, dialect: Dialect) -> Iterator[ReadProblem]:
    for origin in _documents(tree):
        if origin.document.error:
            yield problems.unreadable(origin, origin.document.error, dialect)
        for duplicate in origin.document.parsed.duplicates:
            yield problems.duplicate_key(origin, duplicate, dialect)
    for reference in tree.missing:
        reason = "this entry names no file, and no folder with a kustomization"
        yield _problem(reason, "correct the path, or add the file", reference.location)


def _failure(tree: Tree, folder: str, error: str) -> ReadProblem:
    if _NEEDS_MORE_THAN_WE_RUN.search(error):
        raise CannotRunError(
            f"{folder} needs Helm or a plugin, and those are never run for a kustomization: "
            "build it yourself and pipe the result to `-f -`"
        )
    if (match := _DUPLICATE.search(error)) and (places := _definitions(tree, *match.groups())):
        first, last = places[0], places[-1]
        where = f"also at {first.file}:{first.line}" if first != last else "its file is included twice"
        remedy = "keep one definition, and list the other under `patches` if it is meant to change the first"
        return _problem(f"{match[1]} {match[2]} is defined twice ({where})", remedy, last)
    if (match := _NO_TARGET.search(error)) and (places := _definitions(tree, *match.groups())):
        remedy = "give the patch the kind, name and namespace of a resource, or remove it"
        return _problem(f"the patch of {match[1]} {match[2]} matches no resource", remedy, places[-1])
    reason = _reason(tree, error)
    if tree.remote and re.search(r"\bgit\b|https?://", error):
        raise CannotRunError(f"kustomize could not build the remote parts of {folder}: {reason}")
    named = [origin for origin in _documents(tree) if os.path.basename(origin.file) in error]
    remedy = f"run `kubectl kustomize {shlex.quote(os.path.join('.', folder))}` for the whole message"
    return _problem(reason, remedy, (named[0] if named else tree.top.origin).locate(()))


def _definitions(tree: Tree, kind: str, name: str) -> list[Location]:
    """kustomize names an object with whatever prefix and suffix it has gained so far."""
    stated = [(id_of(dig_map(origin.document.parsed.value)), origin) for origin in _documents(tree)]
    alike = [
        (one.name, origin) for one, origin in stated if one.kind == kind and one.name and one.name in name
    ]
    longest = max((len(own) for own, _ in alike), default=0)
    return [origin.locate(("metadata", "name")) for own, origin in alike if len(own) == longest]


def _reason(tree: Tree, error: str) -> str:
    """kustomize quotes whole objects in its errors, so near a Secret only known phrases are kept."""
    if known := _SAFE_TO_QUOTE.search(error):
        return known[0]
    texts = [origin.document.text for origin in tree.kustomizations + _documents(tree)]
    if tree.remote or any(map(may_hold_secret, texts)):
        return "its message is withheld, as it might quote a Secret"
    reason = " ".join(
        word for line in error.splitlines() if not line.startswith("#") for word in line.split()
    )
    reason = reason.removeprefix("error: ").removeprefix("Error: ")
    return reason if len(reason) <= _LONGEST_REASON else "..." + reason[-_LONGEST_REASON:]


def _problem(reason: str, remedy: str, location: Location) -> ReadProblem:
    message = f"the kustomization cannot be built, so nothing is applied: {reason}"
    return ReadProblem(problems.KUSTOMIZE_BUILD, Severity.ERROR, message, remedy, location)
