"""Roles and their bindings."""

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import each, forbidden, needs, one_of, shape, when
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.builtin.updates import immutable
from kube_rehearse_schemas.groups.rbac import GROUP, SUBJECT_GROUPS


def _default_subject(subject: Json, _version: KubeVersion) -> None:
    if group := SUBJECT_GROUPS.get(subject["kind"]):
        subject.setdefault("apiGroup", group)


def _group_fits_kind(subject: Json, path: FieldPath, review: Review) -> None:
    group = SUBJECT_GROUPS.get(subject["kind"])
    if group is not None and subject.get("apiGroup", "") != group:
        review.refuse((*path, "apiGroup"), f"must be {group or 'empty'} for a {subject['kind']}")


def _rules(url_rule: Check) -> Check:
    rule = when(lambda rule: "nonResourceURLs" in rule, url_rule, needs("apiGroups", "resources"))
    return each(shape({}, rule, required=("verbs",)))


def _names_a_namespace(account: Json, path: FieldPath, review: Review) -> None:
    if not account.get("namespace"):
        review.require((*path, "namespace"), "is required for a ServiceAccount")


def _binding(role_kinds: tuple[str, ...], *account_rules: Check) -> Kind:
    account = shape({"name": formats.DNS_SUBDOMAIN}, *account_rules)
    subject = shape(
        {"kind": one_of(*SUBJECT_GROUPS)},
        _group_fits_kind,
        when(lambda subject: subject["kind"] == "ServiceAccount", account),
        required=("kind", "name"),
    )
    role = shape(
        {"apiGroup": one_of(GROUP), "kind": one_of(*role_kinds), "name": formats.PATH_SEGMENT},
        required=("kind", "name"),
    )
    check = shape({"roleRef": role, "subjects": each(subject)})
    return Kind(check=check, update=[immutable("roleRef")], name=formats.PATH_SEGMENT)


_NOT_WITH_URLS = forbidden("cannot be set together with nonResourceURLs")
_AGGREGATION = shape(
    {"clusterRoleSelectors": each(formats.WORKLOAD_SELECTOR)}, required=("clusterRoleSelectors",)
)
_ROLE = shape({"rules": _rules(shape({"nonResourceURLs": forbidden("may be set only in a ClusterRole")}))})
_CLUSTER_ROLE = shape(
    {
        "rules": _rules(shape(dict.fromkeys(("apiGroups", "resources", "resourceNames"), _NOT_WITH_URLS))),
        "aggregationRule": _AGGREGATION,
    }
)

DEFAULTERS = {"Subject": _default_subject}
KINDS = {
    "Role": Kind(check=_ROLE, name=formats.PATH_SEGMENT),
    "ClusterRole": Kind(check=_CLUSTER_ROLE, name=formats.PATH_SEGMENT),
    "RoleBinding": _binding(("Role", "ClusterRole")),
    "ClusterRoleBinding": _binding(("ClusterRole",), _names_a_namespace),
}
