"""What kustomize-controller does to built objects: `postBuild` and `commonMetadata`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from kube_rehearse.manifests.gitops.flux.substitution import Variables, substitute
from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.model.objects import ObjectId, annotations_of, id_of, labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_maps, dig_text, with_value

_MARKER = "kustomize.toolkit.fluxcd.io/substitute"
_VALID_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_MENTION = re.compile(r"\$\{#?(\w+)")
_UNSEEN = "the variables that these sources of postBuild set or override, as they could not be read"


@dataclass(slots=True, eq=False)
class PostBuilt(Manifest):
    refusals: tuple[Refusal, ...] = ()
    """What fails the build."""


def post_build(
    built: Input,
    kustomization: Json,
    get: Callable[[ObjectId], Json | None],
    lacks: Callable[[ObjectId], bool],
) -> Input:
    """`get` gives a ConfigMap or Secret of `substituteFrom`, and `lacks` says that one is known not to exist.

    A second pass changes nothing. A Secret's values stay unknown, so that no report has them.
    """
    if all(isinstance(manifest, PostBuilt) for manifest in built.manifests):
        return built
    variables = _variables(kustomization, get, lacks)
    common = dig_map(kustomization, "spec", "commonMetadata")
    faults = list(_bad_names(variables)) if variables else []
    manifests: list[Manifest] = []
    for manifest in built.manifests:
        body, refusals = manifest.body, []
        if variables and "disabled" not in (labels_of(body).get(_MARKER), annotations_of(body).get(_MARKER)):
            refusals, faults = faults, []
            types = {"apiVersion": body["apiVersion"], "kind": body["kind"]}
            body = substitute(body, variables, refusals)
            body |= {key: text for key, text in types.items() if not dig_text(body, key)}
        body = _with_entries(body, "labels", dig_map(common, "labels"), refusals)
        if annotations := dig_map(common, "annotations"):
            body = _with_entries(body, "annotations", annotations, refusals)
        manifests.append(PostBuilt(body, manifest.origin, tuple(refusals)))
    unchecked = {_UNSEEN: variables.unseen} if variables and variables.unseen else {}
    return replace(built, manifests=manifests, unchecked=built.unchecked | unchecked)


def variable_sources(kustomization: Json) -> Iterator[tuple[ObjectId, bool]]:
    """The objects of `substituteFrom`, each with whether it is optional."""
    for reference in dig_maps(kustomization, "spec", "postBuild", "substituteFrom"):
        kind, name = dig_text(reference, "kind"), dig_text(reference, "name")
        yield ObjectId("", kind, id_of(kustomization).namespace, name), reference.get("optional") is True


def _with_entries(body: Json, field: str, entries: Json, refusals: list[Refusal]) -> Json:
    """Flux reads the labels or annotations to add its own, and finds none if one of them is not text."""
    own = dig_map(body, "metadata", field)
    if (key := next((key for key, value in own.items() if not isinstance(value, str | None)), None)) is None:
        return with_metadata(body, field, {key: "" for key, value in own.items() if value is None} | entries)
    message = f"is not text, so Flux silently drops all of the object's own {field}"
    path = ("metadata", field, key)
    refusals.append(
        Refusal(Reason.SYNC_REFUSED, path, message, force=Force.TOLERATED, hint="quote the value")
    )
    return with_value(body, ("metadata", field), entries)


def _variables(
    kustomization: Json, get: Callable[[ObjectId], Json | None], lacks: Callable[[ObjectId], bool]
) -> Variables | None:
    """None where Flux substitutes nothing. Any `${VAR}` then stays unknown."""
    settings = dig(kustomization, "spec", "postBuild")
    if not isinstance(settings, dict):
        return None
    variables = Variables()
    for source_id, is_optional in variable_sources(kustomization):
        if (source := get(source_id)) is not None:
            for name, value in (dig_map(source, "data") | dig_map(source, "stringData")).items():
                variables.values[name] = None if source_id.kind == "Secret" else _text(value)
        elif not (is_optional and lacks(source_id)):
            variables.unseen.append(source_id)
    variables.values |= {name: _text(value) for name, value in dig_map(settings, "substitute").items()}
    if not variables.values and not variables.unseen and settings.get("substituteStrategy") != "Always":
        return None
    variables.values = dict.fromkeys(_named_in_patches(kustomization)) | variables.values
    return variables


def _named_in_patches(kustomization: Json) -> list[str]:
    """The Kustomization that applies this one may fill these in before they reach any object."""
    patches = (patch.get("patch") for patch in dig_maps(kustomization, "spec", "patches"))
    return [name for patch in patches if isinstance(patch, Unknown) for name in _MENTION.findall(patch)]


def _bad_names(variables: Variables) -> Iterator[Refusal]:
    # A Secret's keys are left unnamed: in a broken env file they can be lines of a value.
    for name, value in variables.values.items():
        if not _VALID_NAME.fullmatch(name) and "${" not in name:
            which = "a variable" if value is None else f"the variable {name[:63]}"
            message = f"cannot be built, as postBuild has {which} whose name is not valid"
            hint = "use only letters, digits and `_` in every name, in the keys of substituteFrom too"
            yield Refusal(Reason.SYNC_REFUSED, (), message, hint=hint)


def _text(value: object) -> str | None:
    return value.replace("\n", "") if type(value) is str else None
