"""An Argo CD source of the type Directory: plain files, chosen by `recurse`, `include` and `exclude`."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.entry_reader import EntryReader
from kube_rehearse.manifests.files import Entry, read_bytes
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import decode, documents_of
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.sources import Input, ReadProblem
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_text

_ARGO = DIALECTS["argocd"]
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MOST_CHOICES = 1000


def read_directory(folder: str, settings: Json, root: str, untracked: frozenset[str] = frozenset()) -> Input:
    """`settings` is the source's `directory`."""
    reader = EntryReader("argocd", InputOptions(untracked=untracked))
    top = os.path.join(os.path.realpath(root), "")
    for path in chosen_files(folder, settings):
        if os.path.islink(path) and os.path.exists(path) and not os.path.realpath(path).startswith(top):
            reader.found.problems.append(
                _refused("is a link that leads out of the repository", Location(path))
            )
        elif os.path.isfile(path):
            reader.add(Entry(path, scanned=True, is_regular_file=True))
    if reader.strays_in_the_way:
        reader.found.problems.append(problems.strays(reader.strays_in_the_way, _ARGO))
    reader.found.problems += _crowded_json_files(reader.found)
    reader.found.problems += _broken_json_files(reader.found.skipped.keys() - untracked)
    return reader.found


def chosen_files(folder: str, settings: Json) -> Iterator[str]:
    include, exclude = (_alternatives(dig_text(settings, name)) for name in ("include", "exclude"))
    any_extension = settings.get("disableExtensionFilter") is True
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(set(folders) - {".git"}) if settings.get("recurse") is True else ()
        for name in sorted(files):
            path = os.path.normpath(os.path.join(parent, name))
            inside = os.path.relpath(path, folder)
            is_chosen = (not include or _matches(include, inside)) and not _matches(exclude, inside)
            if is_chosen and (any_extension or name.endswith(_ARGO.extensions)):
                yield path


def _alternatives(pattern: str) -> list[str]:
    """`{a,b}.yaml` is `a.yaml` or `b.yaml`."""
    waiting = [pattern] if pattern else []
    done: list[str] = []
    while waiting and len(done) + len(waiting) < _MOST_CHOICES:
        one = waiting.pop()
        if choice := _CHOICE.search(one):
            waiting += (one[: choice.start()] + word + one[choice.end() :] for word in choice[1].split(","))
        else:
            done.append(one)
    if waiting:
        raise CannotRunError(f"the pattern {pattern[:60]} has over {_MOST_CHOICES:,} alternatives")
    return done


def _matches(patterns: list[str], path: str) -> bool:
    """In Argo CD's patterns, `*` matches `/` too."""
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _crowded_json_files(found: Input) -> Iterator[ReadProblem]:
    seen: dict[str, list[TextOrigin]] = {}
    for manifest in found.manifests:
        if isinstance(origin := manifest.origin, TextOrigin) and origin.file.endswith(".json"):
            seen.setdefault(origin.file, []).append(origin)
    for first, *others in seen.values():
        if not first.document.text.lstrip().startswith("{"):
            yield _refused("is YAML in a .json file", first.locate(()))
        elif second := next((one for one in others if one.document is not first.document), None):
            yield _refused("holds more than one object, which a .json file may not", second.locate(()))


def _broken_json_files(skipped: set[str]) -> Iterator[ReadProblem]:
    """Argo CD passes over YAML that does not look like a manifest, but not over JSON."""
    for file in sorted(file for file in skipped if file.endswith(".json")):
        text = decode(read_bytes(file) or b"").lstrip("\ufeff \t\r\n")
        if str(_ARGO.skip_marker) not in text and (
            not text.startswith("{") or next(documents_of(text)).error
        ):
            yield _refused("is not a JSON object", Location(file))


def _refused(what: str, location: Location) -> ReadProblem:
    message = f"{location.file} {what}, so {_ARGO.after_bad_file}"
    remedy = "put the objects in a .yaml file, or name the file in the source's directory.exclude"
    return ReadProblem(problems.PARSE_ERROR, Severity.ERROR, message, remedy, location)
