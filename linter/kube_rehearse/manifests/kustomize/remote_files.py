"""Patches and generated ConfigMaps that name a URL, written out so that kustomize fetches nothing."""

import posixpath
from collections.abc import Callable
from typing import Any

from kube_rehearse.manifests.kustomize.tree import is_url
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig_list, without

Fetch = Callable[[str, FieldPath], str | None]
"""Takes a URL and the entry that names it. Gives None for a file that is not at hand."""

_IDLE_PATCH = {"target": {"kind": "NoSuchKind"}, "patch": '[{"op": "remove", "path": "/nothing"}]'}
"""It holds the place of a patch that is not at hand."""


def written_out(settings: Json, fetch: Fetch) -> Json:
    """Only the sections that change. Each entry keeps its index, by which findings are placed."""
    sections = {
        section: [write(entry, (section, index), fetch) for index, entry in enumerate(entries)]
        for section, write in _WRITERS.items()
        if (entries := dig_list(settings, section))
    }
    return {section: entries for section, entries in sections.items() if entries != settings[section]}


def _patch(entry: Any, place: FieldPath, fetch: Fetch) -> Any:
    if not isinstance(entry, dict) or not is_url(url := entry.get("path")):
        return entry
    text = fetch(url, (*place, "path"))
    return _IDLE_PATCH if text is None else {**without(entry, "path"), "patch": text}


def _generator(entry: Any, place: FieldPath, fetch: Fetch) -> Any:
    """A file that is not at hand keeps its key. Its address stands in, so a new one gives a new hash."""
    files, literals = [], []
    for index, source in enumerate(dig_list(entry, "files")):
        named = f"{posixpath.basename(source)}={source}" if is_url(source) else str(source)
        key, _, url = named.partition("=")
        if not is_url(url):
            files.append(source)
            continue
        text = fetch(url, (*place, "files", index))
        # kustomize takes off one pair of quotes.
        literals.append(f'{key}="{url if text is None else text}"')
    if not literals:
        return entry
    return {**entry, "files": files, "literals": [*dig_list(entry, "literals"), *literals]}


_WRITERS = {"patches": _patch, "configMapGenerator": _generator}
