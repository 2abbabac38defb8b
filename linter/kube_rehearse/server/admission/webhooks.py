"""Which admission webhooks the server calls for a request."""

from dataclasses import dataclass

from kube_rehearse.model.objects import NAMESPACE, KubeVersion, ObjectId, Resource, id_of, labels_of
from kube_rehearse.model.selectors import keys_of, selects
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.server.admission.backends import service_of
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.schemas import version_names
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import nearest_version

ADMISSION_GROUP = "admissionregistration.k8s.io"
MUTATING = (ADMISSION_GROUP, "MutatingWebhookConfiguration")
VALIDATING = (ADMISSION_GROUP, "ValidatingWebhookConfiguration")
NAME_LABEL = "kubernetes.io/metadata.name"
ANY = "*"


@dataclass(frozen=True, slots=True, eq=False)
class Webhook:
    configuration: ObjectId
    index: int
    spec: Json
    name: str
    fails_closed: bool
    service: ObjectId | None
    """None for one reached by URL."""

    @property
    def mutates(self) -> bool:
        return self.configuration.group_kind == MUTATING


def webhooks_in(state: ClusterState) -> list[Webhook]:
    """In the order in which they are called."""
    bodies = state.of_kind(MUTATING) | state.of_kind(VALIDATING)
    return sorted((one for key, body in bodies.items() for one in webhooks_of(key, body)), key=call_order)


def webhooks_of(configuration: ObjectId, body: Json) -> list[Webhook]:
    return [
        Webhook(
            configuration,
            index,
            spec,
            dig_text(spec, "name"),
            spec.get("failurePolicy") != "Ignore",
            service_of(dig_map(spec, "clientConfig")),
        )
        for index, spec in enumerate(dig_maps(body, "webhooks"))
    ]


def call_order(webhook: Webhook) -> tuple[str, str, int]:
    """Mutating ones come first, in the alphabet too."""
    return webhook.configuration.kind, webhook.configuration.name, webhook.index


def named_in(rules: list[Json], key: str) -> set[str]:
    """The groups or resources of some rules, without subresources."""
    entries = (entry for rule in rules for entry in dig_list(rule, key))
    return {entry.partition("/")[0] for entry in entries if isinstance(entry, str)}


def intercepts(webhook: Webhook, resource: Resource, body: Json, state: ClusterState) -> bool | None:
    """Whether the server calls the webhook when this object is created. None if that is not known."""
    object_id, version = ObjectId(*resource.group_kind, *id_of(body)[2:]), nearest_version(state.version)
    if not (
        intercepts_kind(webhook, resource, "CREATE", version)
        and selects_object(webhook, object_id, body, None)
    ):
        return False
    selected = object_id.namespace is None or selects_namespace(webhook, object_id.namespace, state)
    context = Context(resource, object_id, version, state, lambda *_: None)
    return selected is not False and meets_conditions(webhook, "CREATE", body, None, context) and selected


def meets_conditions(
    webhook: Webhook, operation: str, new: Json | None, old: Json | None, context: Context
) -> bool | None:
    if not (conditions := dig_maps(webhook.spec, "matchConditions")):
        return True
    from kube_rehearse.server.cel.admission_requests import conditions_hold

    return conditions_hold(conditions, new=new, old=old, operation=operation, context=context)


def intercepts_kind(webhook: Webhook, resource: Resource, operation: str, version: KubeVersion) -> bool:
    rules, policy = dig_maps(webhook.spec, "rules"), webhook.spec.get("matchPolicy")
    return rules_match(rules, policy, resource, operation, version)


def rules_match(
    rules: list[Json], policy: object, resource: Resource, operation: str, version: KubeVersion
) -> bool:
    versions = {resource.version} if policy == "Exact" else _served_versions(resource, version)
    scopes = (None, ANY, "Namespaced" if resource.namespaced else "Cluster")
    return any(
        _lists(rule, "resources", resource.plural, "*/*", f"{resource.plural}/*")
        and _lists(rule, "apiGroups", resource.group)
        and _lists(rule, "operations", operation)
        and _lists(rule, "apiVersions", *versions)
        and rule.get("scope") in scopes
        for rule in rules
    )


def _lists(rule: Json, key: str, *wanted: str) -> bool:
    return any(entry == ANY or entry in wanted for entry in dig_list(rule, key))


def _served_versions(resource: Resource, running: KubeVersion) -> set[str]:
    if resource.crd:
        return set(version_names(resource.crd))
    versions = {resource.version}
    for candidate in ("v1", "v2", "v1beta1", "v1beta2", "v1beta3", "v2beta1", "v2beta2"):
        known = BUILTIN_KINDS.get((f"{resource.group}/{candidate}", resource.kind))
        if known and known.on_by_default and known.introduced <= running < (known.removed or (2, 0)):
            versions.add(candidate)
    return versions


def namespace_labels(namespace: str, state: ClusterState) -> Json:
    return {**labels_of(state.get(ObjectId(*NAMESPACE, None, namespace))), NAME_LABEL: namespace}


def selects_namespace(webhook: Webhook, namespace: str, state: ClusterState) -> bool | None:
    """None where the Namespace is not in the state, and would be selected if it had no labels of its own."""
    selector = dig_map(webhook.spec, "namespaceSelector")
    selected = selects(selector, namespace_labels(namespace, state))
    is_unseen = state.get(ObjectId(*NAMESPACE, None, namespace)) is None
    return None if selected and is_unseen and keys_of(selector) - {NAME_LABEL} else selected


def selects_object(webhook: Webhook, object_id: ObjectId, new: Json | None, old: Json | None) -> bool:
    """A Namespace's own labels meet the namespace selector too. No other cluster-scoped object's do."""
    if object_id.group_kind == NAMESPACE and not selects(
        dig_map(webhook.spec, "namespaceSelector"), labels_of(new or old)
    ):
        return False
    selector = dig_map(webhook.spec, "objectSelector")
    return not selector or any(selects(selector, labels_of(body)) for body in (new, old) if body is not None)
