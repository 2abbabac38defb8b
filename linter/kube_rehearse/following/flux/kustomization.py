"""A Flux Kustomization: its build, with its variables filled in from the cluster's other applications."""

from functools import cache

from kube_rehearse.following.application import Application, Surroundings
from kube_rehearse.following.flux.sources import in_original_files, paths_behind, referred_to, source_of
from kube_rehearse.manifests.gitops.flux.build import FluxBuild, artifact_of
from kube_rehearse.manifests.gitops.flux.post_build import post_build, variable_sources
from kube_rehearse.model.appliers import FLUX
from kube_rehearse.model.objects import CONFIG_MAP, ObjectId, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text


def describe(manifest: Manifest, around: Surroundings) -> Application:
    body = manifest.body
    source_id = referred_to(dig_map(body, "spec", "sourceRef"), body)
    source = source_of(source_id, around, path=dig_text(body, "spec", "path"))
    build = FluxBuild(artifact_of(str(source.folder), source.body, around.store), manifest)
    variables = {
        object_id: found.body
        for object_id, is_optional in variable_sources(body)
        if (found := around.find(object_id, is_optional=is_optional))
    }

    @cache
    def built() -> Input:
        loaded = in_original_files(build.build(around.store), source)
        # A Secret that the repository lacks is often made at run time, and a ConfigMap seldom.
        return post_build(loaded, body, variables.get, lambda missing: missing.group_kind == CONFIG_MAP)

    is_own = source.is_own(around)
    read = source.from_repository_top(build.paths_read()) if is_own else frozenset()
    return Application(
        manifest,
        around,
        lambda _: built(),
        apply_options(body),
        paths_behind(source, read, around),
        scanned=source.from_repository_top(build.folders_scanned()) if is_own else frozenset(),
        reads_other_repositories=not is_own,
        destination=destination_of(body),
        depends_on=dependencies_of(body),
    )


def apply_options(kustomization: Json) -> ApplyOptions:
    account, namespace = dig_text(kustomization, "spec", "serviceAccountName"), id_of(kustomization).namespace
    return ApplyOptions(
        FLUX.name, deployer=f"system:serviceaccount:{namespace}:{account}" if account else None
    )


def destination_of(application: Json) -> str:
    """Another cluster goes by the name of its kubeconfig."""
    kubeconfig = dig_map(application, "spec", "kubeConfig")
    name = dig_text(kubeconfig, "secretRef", "name") or dig_text(kubeconfig, "configMapRef", "name")
    return name and f"{id_of(application).namespace}.{name}"


def dependencies_of(application: Json) -> tuple[ObjectId, ...]:
    own = id_of(application)
    return tuple(
        own._replace(namespace=dig_text(one, "namespace") or own.namespace, name=dig_text(one, "name"))
        for one in dig_maps(application, "spec", "dependsOn")
    )
