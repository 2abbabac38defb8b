"""Renames a removed API version, where the manifest's fields are the new version's too."""

from collections.abc import Iterator

from kube_rehearse.fixing.edits import Edit, Put
from kube_rehearse.fixing.proposals import Case, Proposal
from kube_rehearse.model.display import some
from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps
from kube_rehearse.model.workloads import pod_labels_of
from kube_rehearse.server.builtin.decoding import decode_as
from kube_rehearse_rules.common.selector_fields import SELECTOR
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import OLDEST, nearest_version, schema_of

_WEBHOOK_DEFAULTS = ("webhooks.failurePolicy", "webhooks.matchPolicy", "webhooks.timeoutSeconds")
# Fields whose default is another in the new version, from Kubernetes' deprecated API migration guide.
_CHANGED_DEFAULTS = {
    ("extensions/v1beta1", "Deployment"): (
        "spec.strategy",
        "spec.progressDeadlineSeconds",
        "spec.revisionHistoryLimit",
    ),
    ("apps/v1beta1", "Deployment"): ("spec.revisionHistoryLimit",),
    ("extensions/v1beta1", "DaemonSet"): ("spec.updateStrategy.type",),
    ("apps/v1beta1", "StatefulSet"): ("spec.updateStrategy.type",),
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration"): _WEBHOOK_DEFAULTS,
    ("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration"): _WEBHOOK_DEFAULTS,
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"): ("spec.preserveUnknownFields",),
}


def rename_api(case: Case) -> Iterator[Proposal]:
    for step, manifest, refusal in case.refused(Reason.API_REMOVED):
        if not refusal.hint:
            continue
        body, new = manifest.body, refusal.hint
        edits: list[Edit] = [Put(("apiVersion",), new)]
        if new == "apps/v1" and dig(body, *SELECTOR) is None and pod_labels_of(body):
            # The old versions took the selector from the pod's labels.
            edits.append(Put(SELECTOR, {"matchLabels": pod_labels_of(body)}))
        unknown = _unknown_fields(body, new, nearest_version(case.rehearsal.before.version))
        obstacle = f"{new} has no {some(unknown, 3)}" if unknown else ""
        summary = f"rename {step.api_version} to {new}"
        caution = _caution(body, new) or _doubt(body, new, case.rehearsal.before.version)
        yield Proposal(case.finding, summary, {manifest: edits}, caution, obstacle)


def _unknown_fields(body: Json, api_version: str, version: KubeVersion) -> list[str]:
    """Asked here, as the apply may only warn of them, or drop them in silence."""
    schema = schema_of(version, api_version, body["kind"])
    faults = decode_as(schema, body, version)[1] if schema else []
    return [format_path(fault.path) for fault in faults if fault.reason is Reason.UNKNOWN_FIELD]


def _caution(body: Json, new: str) -> str:
    selector = dig(body, *SELECTOR)
    if body["kind"] == "PodDisruptionBudget" and isinstance(selector, dict) and not any(selector.values()):
        return f"an empty selector matched no pod, and in {new} it matches every pod of the namespace"
    changed = _CHANGED_DEFAULTS.get((body["apiVersion"], body["kind"]), ())
    unset = [field for field in changed if _is_unset(body, field.split("."))]
    return f"{new} has another default for {some(unset)}" if unset else ""


def _doubt(body: Json, new: str, running: KubeVersion | None) -> str:
    kind = BUILTIN_KINDS.get((new, body["kind"]))
    if running or kind is None or kind.introduced <= OLDEST:
        return ""
    return "only Kubernetes {}.{} and later serve it; --kube-version settles that".format(*kind.introduced)


def _is_unset(body: Json, path: list[str]) -> bool:
    holders = dig_maps(body, path[0]) or [dig_map(body, path[0])]
    return any(dig(holder, *path[1:]) is None for holder in holders)
