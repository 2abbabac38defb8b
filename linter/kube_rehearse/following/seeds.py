"""The applications that a root holds, which someone applies by hand or by bootstrapping."""

from functools import partial

from kube_rehearse.following.application import Application, Surroundings
from kube_rehearse.following.declarations import ARGO_KINDS, FLUX_INSTANCE, FLUX_KINDS, Declaration
from kube_rehearse.following.flux.instance import MadeAt, sync_kustomization
from kube_rehearse.following.flux.sources import referred_to
from kube_rehearse.following.paths import PathSet, from_top, lineage
from kube_rehearse.following.repositories import OWN_URL
from kube_rehearse.following.roots import BOOTSTRAP
from kube_rehearse.following.trees import MANIFEST_SUFFIXES, Tree
from kube_rehearse.manifests.charts.values import merged
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.gitops.flux.build import FluxBuild, artifact_of
from kube_rehearse.manifests.load import load
from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.sources import Input, Manifest, Omission
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_map, dig_text, with_value

ROOT = ("", "Root")
"""As the kind of what stands for a root among the applications."""


def root_manifest(root: str, tree: Tree) -> Manifest:
    first = next(
        (path for path in tree.files if root in lineage(path) and path.endswith(MANIFEST_SUFFIXES)), root
    )
    body = {"apiVersion": "v1", "kind": ROOT[1], "metadata": {"name": root}}
    return Manifest(body, MadeAt(Location(str(tree.top / first))))


def describe(manifest: Manifest, around: Surroundings) -> Application:
    root, top = manifest.body["metadata"]["name"], around.tree.top
    if (top / root / "Chart.yaml").is_file():
        return _making([Manifest(_application_of_chart(root), manifest.origin)], manifest, around)
    guess = Manifest(_kustomization_of(root), manifest.origin)
    build = FluxBuild(artifact_of(str(top), None, around.store), guess)
    paths = build.paths_read() | build.folders_scanned() if (top / root).is_dir() else frozenset([root])
    read, declarations = PathSet(paths), around.declarations()
    held = [one for one in declarations if read.holds(one.file)]
    kinds = {one.id.group_kind for one in held}
    if not (top / root).is_dir() or (kinds.isdisjoint(FLUX_KINDS) and not kinds.isdisjoint(ARGO_KINDS)):
        return Application(manifest, around, partial(_read_by_hand, str(top / root), held), paths=paths)
    syncs = [one for one in held if _syncs(one, root, FLUX_KUSTOMIZATION)]
    syncs += (one for one in declarations if _syncs(one, root, FLUX_INSTANCE, "sync"))
    if not syncs:
        return _making([guess], manifest, around)
    file, sync_id, sync = syncs[0]
    # It may be only a patch. The root's build then gives the whole object.
    if sync_id.group_kind == FLUX_KUSTOMIZATION and not dig_text(sync.body, "spec", "sourceRef", "name"):
        sync = Manifest(merged(guess.body, sync.body), sync.origin)
    seeds = [Declaration(file, sync_id, sync), *_source_of(sync, [*held, *declarations])]
    return _making([one.manifest for one in seeds], manifest, around, frozenset(one.file for one in seeds))


def _source_of(sync: Manifest, declarations: list[Declaration]) -> list[Declaration]:
    """A root applies its own source too, so someone once applied both by hand."""
    source_id = referred_to(dig_map(sync.body, "spec", "sourceRef"), sync.body)
    return [] if source_id.name == BOOTSTRAP else [one for one in declarations if one.id == source_id][:1]


def _making(
    seeds: list[Manifest], root: Manifest, around: Surroundings, paths: frozenset[str] = frozenset()
) -> Application:
    return Application(root, around, lambda _: Input(seeds), paths=paths)


def _syncs(declaration: Declaration, root: str, kind: tuple[str, str], *within: str) -> bool:
    path = dig_text(declaration.manifest.body, "spec", *within, "path")
    return declaration.id.group_kind == kind and bool(path) and from_top(path) == root


def _kustomization_of(root: str) -> Json:
    """As bootstrapping makes it. Whether it decrypts cannot be seen, so it is taken to."""
    return with_value(
        sync_kustomization(BOOTSTRAP, BOOTSTRAP, root), ("spec", "decryption"), {"provider": "sops"}
    )


def _application_of_chart(root: str) -> Json:
    """An app-of-apps chart, with its default values."""
    source = {"repoURL": OWN_URL, "path": root}
    destination = {"name": "in-cluster", "namespace": "argocd"}
    return {
        "apiVersion": f"{ARGO_APPLICATION[0]}/v1alpha1",
        "kind": ARGO_APPLICATION[1],
        "metadata": {"name": root.rpartition("/")[2].strip(".") or "root", "namespace": "argocd"},
        "spec": {"source": source, "destination": destination, "syncPolicy": {"automated": {"prune": True}}},
    }


def _read_by_hand(path: str, held: list[Declaration], _: ClusterState) -> Input:
    """Where a kustomization cannot be built, the applications as they are written say more than nothing."""
    is_built = kustomization_in(path) is not None
    try:
        loaded = load(InputOptions(kustomize=path) if is_built else InputOptions((path,), True), "argocd")
    except CannotRunError as error:
        loaded = Input(
            omissions=[Omission(f"{path} is not built: {error}", "Give its applications as --root.")]
        )
    return (
        loaded
        if loaded.manifests
        else Input([one.manifest for one in held], loaded.problems, loaded.omissions)
    )
