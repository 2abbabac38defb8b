"""Config management plugins are never run. Many only call kustomize, and those can be built without them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kube_rehearse.manifests.gitops.applications import sources_of
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_text, with_value, without

_SHELL = re.compile(r"^(?:\S*/)?(?:ba)?sh -c ")
# The vault plugin only fills in placeholders, which are read as unknown values.
_ONLY_KUSTOMIZE = re.compile(
    r"kustomize build(?: (?:\./?|--enable-helm|--load-restrictor[ =]LoadRestrictionsNone))*"
    r"(?: \| argocd-vault-plugin generate(?: [\w=./:-]+)*)?"
)


def only_runs_kustomize(name: str, texts: Iterable[str]) -> bool:
    """Whether these texts define the plugin, and each definition is a plain `kustomize build`."""
    definitions = list(_definitions_in([text for text in texts if "generate" in text], name))
    return bool(name and definitions) and all(map(_is_plain_build, definitions))


def as_kustomize_sources(application: Manifest, is_plain: Callable[[str], bool]) -> Manifest:
    """The Application with kustomize in place of each plugin whose name `is_plain` accepts."""

    def replaced(source: Json) -> Json:
        if source.get("plugin") is not None and is_plain(dig_text(source, "plugin", "name")):
            return {**without(source, "plugin"), "kustomize": {}}
        return source

    body = application.body
    sources = [replaced(source) for source in sources_of(body)]
    key, value = ("sources", sources) if dig_list(body, "spec", "sources") else ("source", sources[0])
    return Manifest(with_value(body, ("spec", key), value), application.origin)


def _definitions_in(value: Any, name: str, key: object = None) -> Iterator[Json]:
    """As a ConfigManagementPlugin, as text in a ConfigMap, or in the values of Argo CD's own chart."""
    if isinstance(value, str) and name in value and "generate" in value and "\n" in value:
        for document in documents_of(value):
            if isinstance(document.parsed.value, dict | list):
                yield from _definitions_in(document.parsed.value, name)
    elif isinstance(value, list):
        for item in value:
            yield from _definitions_in(item, name)
    elif isinstance(value, dict):
        definition = dig_map(value, "spec") or value
        if "generate" in definition and name in (key, value.get("name"), dig(value, "metadata", "name")):
            yield definition
        for child_key, item in value.items():
            yield from _definitions_in(item, name, child_key)


def _is_plain_build(definition: Json) -> bool:
    words = (*dig_list(definition, "generate", "command"), *dig_list(definition, "generate", "args"))
    command = _SHELL.sub("", " ".join(" ".join(map(str, words)).split()))
    return not definition.get("init") and _ONLY_KUSTOMIZE.fullmatch(command) is not None
