"""The source and the Kustomization that Flux Operator makes of a FluxInstance."""

from dataclasses import dataclass

from kube_rehearse.following.application import Application, Surroundings
from kube_rehearse.following.declarations import OCI_REPOSITORY, SOURCE_GROUP
from kube_rehearse.following.roots import BOOTSTRAP
from kube_rehearse.manifests.kustomize.post_render import post_render
from kube_rehearse.manifests.kustomize.rewriting import Stated
from kube_rehearse.model.appliers import FLUX_KUSTOMIZATION
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text


@dataclass(frozen=True, slots=True)
class MadeAt:
    """The origin of an object that no file spells out: the place that leads to it."""

    place: Location
    template: str | None = None

    @property
    def file(self) -> str:
        return self.place.file

    def locate(self, path: FieldPath) -> Location:
        return self.place


def describe(manifest: Manifest, around: Surroundings) -> Application:
    return Application(manifest, around, lambda _: _objects_of(manifest))


def sync_kustomization(name: str, namespace: str, path: str, source_kind: str = "GitRepository") -> Json:
    return {
        "apiVersion": f"{FLUX_KUSTOMIZATION[0]}/v1",
        "kind": FLUX_KUSTOMIZATION[1],
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"path": path, "prune": True, "sourceRef": {"kind": source_kind, "name": name}},
    }


def _objects_of(instance: Manifest) -> Input:
    sync = dig_map(instance.body, "spec", "sync")
    if not sync:
        return Input()
    namespace = id_of(instance.body).namespace or BOOTSTRAP
    name, kind, ref = dig_text(sync, "name") or namespace, dig_text(sync, "kind"), dig_text(sync, "ref")
    kustomization = sync_kustomization(name, namespace, dig_text(sync, "path"), kind)
    source = {
        "apiVersion": f"{SOURCE_GROUP}/v1",
        "kind": kind,
        "metadata": kustomization["metadata"],
        "spec": {"url": dig_text(sync, "url"), "ref": {"tag" if kind == OCI_REPOSITORY[1] else "name": ref}},
    }
    origin = MadeAt(instance.origin.locate(("spec", "sync")))
    # The others are for the controllers' own Deployments, which are not here.
    patches = [
        patch
        for patch in dig_maps(instance.body, "spec", "kustomize", "patches")
        if dig_text(patch, "target", "kind") in (kind, FLUX_KUSTOMIZATION[1])
    ]
    made = Input([Manifest(source, origin), Manifest(kustomization, origin)])
    return post_render(made, {"patches": patches}, Stated(origin, ()))
