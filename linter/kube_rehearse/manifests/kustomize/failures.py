"""Why a build failed, in the user's own files and without quoting a Secret."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import Dialect
from kube_rehearse.manifests.kustomize.patches import patches_of
from kube_rehearse.manifests.kustomize.rendered import rendered_text
from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Tree
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.scalars import Grammar, resolve
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.secrets import may_hold_secret
from kube_rehearse.model.sources import ReadProblem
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
    r"|considering field '[\w/\[\]]+' of object \w+|namespace transformation produces ID conflict"
)
# kustomize 5.7 looks for image volumes in every object, and trips over a PodSecurityPolicy's `volumes`.
_FAULT_OF_THE_PROGRAM = "considering field 'spec/volumes[]/image/reference'"
_KEY_IS_NOT_TEXT = "unsupported type: map[interface {}]interface {}"
_LONGEST_REASON = 300


class BuildError(CannotRunError):
    """The controller would fail before it runs kustomize."""

    def __init__(self, problem: ReadProblem) -> None:
        super().__init__(str(problem))
        self.problem = problem


def explained(tree: Tree, error: str, dialect: Dialect, *, is_whole: bool) -> list[ReadProblem]:
    """Where a part was left out, only a fault in a file is certain: a patch may just lack its target."""
    folder = tree.shown(tree.top.folder)
    _refuse_to_blame_the_input(folder, error, dialect)
    found = list(_faults_in_files(tree, dialect))
    if is_whole and not found:
        found.append(_failure(tree, folder, error, dialect))
    return [problem._replace(location=tree.in_repository(problem.location)) for problem in found]


def _documents(tree: Tree) -> list[TextOrigin]:
    return [origin for origins in tree.documents.values() for origin in origins]


def _refuse_to_blame_the_input(folder: str, error: str, dialect: Dialect) -> None:
    """A controller has a kustomize of its own."""
    if _FAULT_OF_THE_PROGRAM in error and (dialect.builds_top or dialect.builds_folders):
        raise CannotRunError(
            f"this version of kustomize cannot set the images of {folder} beside a PodSecurityPolicy; "
            f"put the version of kustomize that your {dialect.reader} uses on PATH"
        )


def _faults_in_files(tree: Tree, dialect: Dialect) -> Iterator[ReadProblem]:
    for origin in _documents(tree):
        if origin.document.error:
            yield problems.unreadable(origin, origin.document.error, dialect)
        for duplicate in origin.document.parsed.duplicates:
            yield problems.duplicate_key(origin, duplicate, dialect)
    for reference in tree.missing:
        reason = "this entry names no file, and no folder with a kustomization"
        yield build_problem(reason, "correct the path, or add the file", reference.location)


def _failure(tree: Tree, folder: str, error: str, dialect: Dialect) -> ReadProblem:
    if _NEEDS_MORE_THAN_WE_RUN.search(error):
        raise CannotRunError(
            f"{folder} needs Helm or a plugin, and those are never run for a kustomization: "
            "build it yourself and pipe the result to `-f -`"
        )
    if (match := _DUPLICATE.search(error)) and (places := _definitions(tree, *match.groups())):
        first, last = places[0], places[-1]
        where = f"also at {first.file}:{first.line}" if first != last else "its file is included twice"
        remedy = "keep one definition, and list the other under `patches` if it is meant to change the first"
        return build_problem(f"{match[1]} {match[2]} is defined twice ({where})", remedy, last)
    match = _NO_TARGET.search(error)
    if match and (places := _patches_of(tree, *match.groups()) or _definitions(tree, *match.groups())):
        remedy = "give the patch the kind, name and namespace of a resource, or remove it"
        return build_problem(f"the patch of {match[1]} {match[2]} matches no resource", remedy, places[-1])
    if _KEY_IS_NOT_TEXT in error and (place := next(_keys_that_are_not_text(tree), None)):
        return build_problem(
            "this key is a number or a boolean, and kustomize takes only text", "quote it", place
        )
    reason = _reason(tree, error)
    if tree.remote and re.search(r"\bgit\b|https?://", error):
        raise CannotRunError(f"kustomize could not build the remote parts of {folder}: {reason}")
    named = [origin for origin in _documents(tree) if os.path.basename(origin.file) in error]
    own = f"kubectl kustomize {shlex.quote(os.path.join('.', folder))}"
    is_rewritten = isinstance(tree.top.origin, Rewritten)
    remedy = f"run `{(is_rewritten and dialect.build_command) or own}` for the whole message"
    return build_problem(reason, remedy, (named[0] if named else tree.top.origin).locate(()))


def _keys_that_are_not_text(tree: Tree) -> Iterator[Location]:
    for origin in _documents(tree):
        for path in _keys_in(origin.value):
            if resolve(key := str(path[-1]), Grammar.KUSTOMIZE) != key:
                place = origin.document.find(path)
                if origin.document.line_text(place.line)[place.column :][:1] not in "\"'":
                    yield origin.locate(path)


def _keys_in(value: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from [(*path, key)] if isinstance(key, str) else ()
            yield from _keys_in(item, (*path, key))


def _patches_of(tree: Tree, kind: str, name: str) -> list[Location]:
    patches = (patch for layer in tree.layers for patch in patches_of(layer, tree))
    named = (patch for patch in patches if not patch.target and patch.is_for(kind, [name]))
    return [patch.origin.locate(patch.entry or ("metadata", "name")) for patch in named]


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
    for origin in tree.kustomizations:
        texts += (as_json(origin.settings), rendered_text(origin)) if isinstance(origin, Rewritten) else ()
    if tree.remote or any(map(may_hold_secret, texts)):
        return "its message is withheld, as it might quote a Secret"
    reason = " ".join(
        word for line in error.splitlines() if not line.startswith("#") for word in line.split()
    )
    reason = reason.removeprefix("error: ").removeprefix("Error: ")
    return reason if len(reason) <= _LONGEST_REASON else "..." + reason[-_LONGEST_REASON:]


def build_problem(reason: str, remedy: str, location: Location) -> ReadProblem:
    message = f"the kustomization cannot be built, so nothing is applied: {reason}"
    return ReadProblem(problems.KUSTOMIZE_BUILD, Severity.ERROR, message, remedy, location)
