"""The Applications that the ApplicationSet controller makes of an ApplicationSet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from kube_rehearse.appliers.gitops import ignored
from kube_rehearse.following.argo.clusters import Clusters
from kube_rehearse.following.argo.generators import Generators, kind_of
from kube_rehearse.following.argo.parameters import mappings_in
from kube_rehearse.following.argo.paths import Repositories
from kube_rehearse.following.argo.templates import GenerationError, Templating
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of, metadata_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Manifest, Omission, Origin
from kube_rehearse.model.values import (
    Json,
    Unknown,
    dig,
    dig_list,
    dig_map,
    dig_maps,
    dig_text,
    with_value,
    without,
)
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.server.merge.json_merge import apply_patch

_RESOURCES_FINALIZER = "resources-finalizer.argocd.argoproj.io"
_TEMPLATED_METADATA = ("name", "labels", "annotations", "finalizers")


@dataclass(slots=True)
class Generated:
    applications: list[Manifest] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    """With any of these, there may be more Applications than those listed."""


@dataclass(frozen=True, slots=True)
class _InTemplate:
    """A generated Application's fields are written in its ApplicationSet's template."""

    application_set: Origin

    @property
    def file(self) -> str:
        return self.application_set.file

    @property
    def template(self) -> str | None:
        return self.application_set.template

    def locate(self, path: FieldPath) -> Location:
        return self.application_set.locate(("spec", "template", *path))


def generate(application_set: Manifest, repositories: Repositories, clusters: Clusters) -> Generated:
    """One generator that cannot be followed leaves the Applications of the others as they are."""
    body, generated = application_set.body, Generated()
    generators = Generators(Templating.of(body), repositories, clusters)
    origin, names = _InTemplate(application_set.origin), set()
    for index, generator in enumerate(dig_maps(body, "spec", "generators")):
        try:
            for application in _applications(body, generator, generators):
                name = id_of(application).name
                if not name or name in names:
                    raise GenerationError(
                        f"it makes two Applications named {name}"
                        if name
                        else "it makes an Application with no name"
                    )
                names.add(name)
                generated.applications.append(Manifest(application, origin))
            failures: list[GenerationError | UnavailableError] = [*generators.doubts[:1]]
        except (GenerationError, UnavailableError) as error:
            failures = [error]
        generators.doubts.clear()
        for failure in failures:
            cause = f"the Applications of {id_of(body)} are not all known: {failure.cause}"
            place = application_set.origin.locate(("spec", "generators", index))
            generated.omissions.append(Omission(cause, failure.remedy, place))
    return generated


def reconciled(
    application_set: Json, before: Iterable[Manifest], generated: Generated | None
) -> list[Manifest]:
    """The Applications that exist once the controller has acted, given those that it had made before.

    `generated` is None when the ApplicationSet itself is deleted.
    """
    policy = dig_text(application_set, "spec", "syncPolicy", "applicationsSync") or "sync"
    may_update, may_delete = policy in ("sync", "create-update"), policy in ("sync", "create-delete")
    old = {id_of(one.body).name: one for one in before}
    if generated is None:
        # Only a finalizer gives the controller the time to release its Applications from garbage collection.
        releases = not may_delete and metadata_of(application_set).get("finalizers")
        return list(old.values()) if releases else []
    after = {} if may_delete and not generated.omissions else dict(old)
    for new in generated.applications:
        name = id_of(new.body).name
        if name not in old:
            after[name] = new
        elif may_update:
            kept = ignored.keep_live(new.body, old[name].body, _ignored_fields(application_set, name))
            after[name] = Manifest(kept, new.origin)
        else:
            after[name] = Manifest(old[name].body, new.origin)
    return list(after.values())


def _ignored_fields(application_set: Json, name: str) -> Iterator[ignored.Pattern]:
    for entry in dig_maps(application_set, "spec", "ignoreApplicationDifferences"):
        if dig_text(entry, "name") in ("", name):
            yield from (ignored.from_pointer(str(one)) for one in dig_list(entry, "jsonPointers"))
            yield from filter(
                None, (ignored.from_jq(str(one)) for one in dig_list(entry, "jqPathExpressions"))
            )


def _applications(application_set: Json, generator: Json, generators: Generators) -> Iterator[Json]:
    spec, templating = dig_map(application_set, "spec"), Templating.of(application_set)
    template = _completed(dig_map(generator, kind_of(generator), "template"), dig_map(spec, "template"))
    parameter_sets = generators.parameters_of(generator, {})
    for filled, patch in templating.fill([template, dig_text(spec, "templatePatch")], parameter_sets):
        metadata = {key: value for key in _TEMPLATED_METADATA if (value := metadata_of(filled).get(key))}
        if dig(spec, "syncPolicy", "preserveResourcesOnDeletion") is not True:
            metadata.setdefault("finalizers", [_RESOURCES_FINALIZER])
        application = _patched({"metadata": metadata, "spec": dig_map(filled, "spec")}, patch)
        yield _owned_by(application_set, application)


def _completed(own: Any, general: Any) -> Any:
    """A generator's own template wins wherever it is not empty."""
    if isinstance(own, dict) and isinstance(general, dict):
        return {key: _completed(own.get(key), general.get(key)) for key in {**general, **own}}
    return own or (own if general is None else general)


def _patched(application: Json, text: str) -> Json:
    """A strategic merge, in which only the finalizers are a list that merges. The project cannot change."""
    if not text:
        return application
    patch = next(iter(mappings_in(text, "templatePatch")), {})
    patched = apply_patch(application, patch)
    if added := dig_list(patch, "metadata", "finalizers"):
        present = [one for one in dig_list(application, "metadata", "finalizers") if one not in added]
        patched = with_value(patched, ("metadata", "finalizers"), [*added, *present])
    return with_value(patched, ("spec", "project"), dig_text(application, "spec", "project"))


def _owned_by(application_set: Json, application: Json) -> Json:
    owner = id_of(application_set)
    reference = {
        "apiVersion": application_set["apiVersion"],
        "kind": owner.kind,
        "name": owner.name,
        "uid": Unknown("uid"),
        "controller": True,
        "blockOwnerDeletion": True,
    }
    metadata = {**without(metadata_of(application), "namespace"), "ownerReferences": [reference]}
    metadata |= {"namespace": owner.namespace} if owner.namespace else {}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": metadata,
        "spec": dig_map(application, "spec"),
    }
