"""Which admission webhooks the server calls for a request."""

from dataclasses import dataclass

from kube_rehearse.model.objects import NAMESPACE, KubeVersion, ObjectId, Resource, labels_of
from kube_rehearse.model.selectors import keys_of, selects
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.server.admission.backends import service_of
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

ADMISSION_GROUP = "admissionregistration.k8s.io"
MUTATING = (ADMISSION_GROUP, "MutatingWebhookConfiguration")
VALIDATING = (ADMISSION_GROUP, "ValidatingWebhookConfiguration")
NAME_LABEL = "kubernetes.io/metadata.name"


@dataclass(frozen=True, slots=True, eq=False)
class Webhook:
    configuration: ObjectId
    index: int
    spec: Json
    name: str
    fails_closed: bool
    service: ObjectId | None
    """None for one reached by URL."""
    selected_labels: set[str]
    """The labels that its selectors look at."""

    @property
    def mutates(self) -> bool:
        return self.configuration.group_kind == MUTATING


def webhooks_in(state: ClusterState) -> list[Webhook]:
    """In the order in which they are called."""
    return [
        Webhook(
            configuration,
            index,
            spec,
            dig_text(spec, "name"),
            spec.get("failurePolicy") != "Ignore",
            service_of(dig_map(spec, "clientConfig")),
            keys_of(dig_map(spec, "objectSelector")) | keys_of(dig_map(spec, "namespaceSelector")),
        )
        for kind in (MUTATING, VALIDATING)
        for configuration, body in sorted(state.of_kind(kind).items(), key=lambda item: item[0].name)
        for index, spec in enumerate(dig_maps(body, "webhooks"))
    ]


def rules_match(
    rules: list[Json], policy: object, resource: Resource, operation: str, version: KubeVersion
) -> bool:
    versions = {resource.version} if policy == "Exact" else _served_versions(resource, version)
    scopes = (None, "*", "Namespaced" if resource.namespaced else "Cluster")
    return any(
        _lists(rule, "resources", resource.plural, "*/*", f"{resource.plural}/*")
        and _lists(rule, "apiGroups", resource.group)
        and _lists(rule, "operations", operation)
        and _lists(rule, "apiVersions", *versions)
        and rule.get("scope") in scopes
        for rule in rules
    )


def _lists(rule: Json, key: str, *wanted: str) -> bool:
    return any(entry == "*" or entry in wanted for entry in dig_list(rule, key))


def _served_versions(resource: Resource, running: KubeVersion) -> set[str]:
    if resource.crd:
        return {dig_text(v, "name") for v in dig_maps(resource.crd, "spec", "versions")}
    versions = {resource.version}
    for candidate in ("v1", "v2", "v1beta1", "v1beta2", "v1beta3", "v2beta1", "v2beta2"):
        known = BUILTIN_KINDS.get((f"{resource.group}/{candidate}", resource.kind))
        if known and known.on_by_default and known.introduced <= running < (known.removed or (2, 0)):
            versions.add(candidate)
    return versions


def selects_namespace(webhook: Webhook, namespace: str, state: ClusterState) -> bool | None:
    """None where the Namespace is not in the state, and would be selected if it had no labels of its own."""
    selector = dig_map(webhook.spec, "namespaceSelector")
    body = state.get(ObjectId(*NAMESPACE, None, namespace))
    selected = selects(selector, {**labels_of(body), NAME_LABEL: namespace})
    return None if selected and body is None and keys_of(selector) - {NAME_LABEL} else selected


def selects_object(webhook: Webhook, object_id: ObjectId, new: Json | None, old: Json | None) -> bool:
    """A Namespace's own labels meet the namespace selector too. No other cluster-scoped object's do."""
    if object_id.group_kind == NAMESPACE and not selects(
        dig_map(webhook.spec, "namespaceSelector"), labels_of(new or old)
    ):
        return False
    selector = dig_map(webhook.spec, "objectSelector")
    return not selector or any(selects(selector, labels_of(body)) for body in (new, old) if body is not None)
