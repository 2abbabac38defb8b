"""Describes and renders each application once. One that no change reaches serves both revisions."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from kube_rehearse.appliers.helm.helm_release import apply_options as release_options
from kube_rehearse.following import seeds
from kube_rehearse.following.application import Application, Surroundings
from kube_rehearse.following.argo import applications as argo
from kube_rehearse.following.declarations import APPLICATION_SET, FLUX_INSTANCE
from kube_rehearse.following.flux import helm_release, instance, kustomization
from kube_rehearse.following.graph import Key, Node
from kube_rehearse.following.likeness import are_alike
from kube_rehearse.following.paths import literal_part
from kube_rehearse.following.rendering import Rendered, render_each
from kube_rehearse.following.trees import Tree
from kube_rehearse.manifests.kustomize.tree import strings_of
from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION, HELM_RELEASE
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import GroupKind, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json

DESCRIBERS: dict[GroupKind, Callable[[Manifest, Surroundings], Application]] = {
    seeds.ROOT: seeds.describe,
    FLUX_KUSTOMIZATION: kustomization.describe,
    HELM_RELEASE: helm_release.describe,
    FLUX_INSTANCE: instance.describe,
    ARGO_APPLICATION: argo.describe,
    APPLICATION_SET: argo.describe_set,
}
APPLIERS: dict[GroupKind, Callable[[Json], ApplyOptions]] = {
    FLUX_KUSTOMIZATION: kustomization.apply_options,
    HELM_RELEASE: release_options,
    ARGO_APPLICATION: argo.apply_options,
}


def options_of(application: Json) -> ApplyOptions:
    return APPLIERS[id_of(application).group_kind](application)


class Descriptions:
    def __init__(self, state: ClusterState) -> None:
        self.state = state
        """What charts are rendered for."""
        self._described: dict[Key, list[Application]] = defaultdict(list)
        self._rendered: dict[Application, Rendered] = {}

    def describe(self, key: Key, manifest: Manifest, around: Surroundings) -> Application:
        for known in self._described[key]:
            if self._holds_for(known, manifest, around):
                return known
        # Of a base, only what is read is copied out of git. The manifest nearly always names all of that.
        tree = around.tree
        tree.provide(_named_in(manifest.body) if tree.copy else ())
        application = _described(manifest, around)
        if tree.provide(application.paths if application.is_described else ["."]):
            tree.provide(["."])
            application = _described(manifest, around)
        self._described[key].append(application)
        return application

    def render(self, nodes: list[Node]) -> dict[Node, Rendered]:
        new = [node.application for node in nodes if node.application not in self._rendered]
        self._rendered.update(zip(new, render_each(new, self.state), strict=True))
        return {node: self._rendered[node.application] for node in nodes}

    def _holds_for(self, known: Application, manifest: Manifest, around: Surroundings) -> bool:
        return (
            are_alike([known.manifest], [manifest])
            and (known.surroundings.tree is around.tree or not _reads_a_change(known, around.tree))
            and all(are_alike(was, around.answer(asked)) for asked, was in known.surroundings.answers.items())
        )


def _described(manifest: Manifest, around: Surroundings) -> Application:
    kind = id_of(manifest.body).group_kind
    try:
        return DESCRIBERS[kind](manifest, around)
    except CannotRunError as error:
        options = options_of(manifest.body) if kind in APPLIERS else None
        return Application(manifest, around, partial(_fail, error), options, is_described=False)


def _named_in(application: Json) -> set[str]:
    """Each text that may be a path, from the top of the repository or from the application's own folder."""
    if id_of(application).group_kind == seeds.ROOT:
        return {id_of(application).name}
    texts = [(place, text) for place, text in strings_of(application.get("spec")) if "\n" not in text]
    folders = {
        literal_part(text) for place, text in texts if place[-1:] == ("path",) and "values" not in place
    }
    others = [
        text.partition("/")[2] if text[0] == "$" else text for _, text in texts if "/" in text or "." in text
    ]
    return folders | {literal_part(f"{folder}/{text}") for folder in (".", *folders) for text in others} - {
        "."
    }


def _reads_a_change(known: Application, other: Tree) -> bool:
    base = other if other.same_as else known.surroundings.tree
    return base.changed.meets(known.paths) or base.added_or_deleted.meets(known.scanned)


def _fail(error: CannotRunError, _: ClusterState) -> Input:
    raise error
