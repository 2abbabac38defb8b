"""Objects that go into a build from memory, and what is known of them that their text does not say."""

from dataclasses import replace
from typing import Any

from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Tree, strings_of
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.model.objects import annotations_of, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.values import Json, Unknown, with_value, without

# From 5.8, kustomize gives no namespace to an object with this annotation, and then removes it.
_FROM_HELM = "internal.config.kubernetes.io/helm-generated"


def rendered_in(tree: Tree) -> list[Input]:
    return [layer.origin.rendered for layer in tree.layers if isinstance(layer.origin, Rewritten)]


def rendered_text(rewritten: Rewritten) -> str:
    bodies = (
        with_metadata(one.body, "annotations", {_FROM_HELM: "true"})
        if one in rewritten.from_helm
        else one.body
        for one in rewritten.rendered.manifests
    )
    return "".join(f"---\n{as_json(body)}\n" for body in bodies)


def carry_over(rendered: Input, built: Input) -> None:
    """Gives `built` the unknown values, the varying fields and the gaps of what went into it."""
    if rendered.manifests:
        strings = (text for manifest in rendered.manifests for _, text in strings_of(manifest.body))
        unknown = {str(text): text for text in strings if isinstance(text, Unknown)}
        unstable = {_named(manifest): paths for manifest, paths in rendered.unstable.items()}
        for manifest in built.manifests:
            manifest.body = _unmarked(_restored(manifest.body, unknown) if unknown else manifest.body)
            if unstable and _named(manifest) in unstable:
                built.unstable[manifest] = unstable[_named(manifest)]
    built.extend(replace(rendered, manifests=[]))
    built.uses_lookup |= rendered.uses_lookup
    built.chart_size += rendered.chart_size


def _named(manifest: Manifest) -> tuple[str, str]:
    object_id = id_of(manifest.body)
    return object_id.kind, object_id.name


def _unmarked(body: Json) -> Json:
    if _FROM_HELM not in (annotations := annotations_of(body)):
        return body
    if others := without(annotations, _FROM_HELM):
        return with_value(body, ("metadata", "annotations"), others)
    return {**body, "metadata": without(body["metadata"], "annotations")}


def _restored(value: Any, unknown: dict[str, Unknown]) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item, unknown) for key, item in value.items()}
    if isinstance(value, list):
        return [_restored(item, unknown) for item in value]
    return unknown.get(value, value) if isinstance(value, str) else value
