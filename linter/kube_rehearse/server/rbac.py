"""What RBAC lets a user do."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from kube_rehearse.model.objects import RBAC_GROUP, ObjectId, labels_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig_list, dig_maps, dig_text, holds_unknown

ROLE, CLUSTER_ROLE = (RBAC_GROUP, "Role"), (RBAC_GROUP, "ClusterRole")
ROLE_BINDING, CLUSTER_ROLE_BINDING = (RBAC_GROUP, "RoleBinding"), (RBAC_GROUP, "ClusterRoleBinding")
RBAC_KINDS = (ROLE, CLUSTER_ROLE, ROLE_BINDING, CLUSTER_ROLE_BINDING)
EVERYTHING = [
    {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]},
    {"nonResourceURLs": ["*"], "verbs": ["*"]},
]

_ACCOUNT_PREFIX = "system:serviceaccount:"
_CLUSTER_ADMIN = ObjectId(*CLUSTER_ROLE, None, "cluster-admin")


class User(NamedTuple):
    name: str
    groups: tuple[str, ...]

    @classmethod
    def named(cls, name: str, groups: Sequence[str] = ()) -> "User":
        """With the groups that the server adds."""
        if name.startswith(_ACCOUNT_PREFIX):
            groups = [*groups, "system:serviceaccounts", f"system:serviceaccounts:{name.split(':')[2]}"]
        return cls(name, (*groups, "system:authenticated"))


class Right(NamedTuple):
    """One verb on one resource, or on one URL."""

    verb: str
    group: str = ""
    resource: str = ""
    name: str | None = None
    url: str | None = None

    def __str__(self) -> str:
        resource, slash, part = self.resource.partition("/")
        target = self.url or f"{resource}{'.' if self.group else ''}{self.group}{slash}{part}"
        return f"{self.verb} {target}" + (f" named {self.name}" if self.name else "")


class Grants(NamedTuple):
    """The rules that a user holds in one namespace, or cluster-wide."""

    rules: list[Json]
    is_whole: bool
    """False if the state may lack a binding or a role that gives more."""

    def allow(self, right: Right) -> bool:
        return any(_allows(rule, right) for rule in self.rules)


def grants_of(state: ClusterState, user: User, namespace: str | None) -> Grants:
    if "system:masters" in user.groups:
        return Grants(EVERYTHING, True)
    scopes = [Scope(*CLUSTER_ROLE_BINDING), *([Scope(*ROLE_BINDING, namespace)] if namespace else [])]
    rules, is_whole = [], all(map(state.covers, scopes))
    for binding_id, binding in _bindings_of(state, user):
        if binding_id.namespace in (None, namespace):
            granted = rules_of(state, role_id := role_bound_by(binding_id, binding))
            rules += granted or []
            is_whole &= state.lacks(role_id) if granted is None else not holds_unknown(granted)
    return Grants(rules, is_whole)


def binding_that_allows(
    state: ClusterState,
    account: ObjectId,
    verbs: Collection[str],
    group: str,
    plural: str,
    namespace: str | None = None,
) -> ObjectId | None:
    """One that gives a ServiceAccount any of the verbs on some such object, in the namespace or in any."""
    user = User.named(f"{_ACCOUNT_PREFIX}{account.namespace}:{account.name}")
    for binding_id, binding in _bindings_of(state, user):
        if namespace is None or binding_id.namespace in (None, namespace):
            rules = rules_of(state, role_bound_by(binding_id, binding)) or ()
            for rule, verb in product(rules, verbs):
                if _allows({**rule, "resourceNames": []}, Right(verb, group, plural)):
                    return binding_id
    return None


def role_bound_by(binding_id: ObjectId, binding: Json) -> ObjectId:
    kind, name = dig_text(binding, "roleRef", "kind"), dig_text(binding, "roleRef", "name")
    return ObjectId(RBAC_GROUP, kind, binding_id.namespace if kind == ROLE[1] else None, name)


def rules_of(state: ClusterState, role_id: ObjectId) -> list[Json] | None:
    """With those that aggregation adds. None if the state does not hold the role."""
    role = state.get(role_id)
    if role is None:
        return EVERYTHING if role_id == _CLUSTER_ADMIN else None  # a stock role, which dumps may leave out
    parts, seen = [role], {role_id}
    for part in parts:
        for selector in dig_maps(part, "aggregationRule", "clusterRoleSelectors"):
            for other_id, other in state.of_kind(CLUSTER_ROLE).items():
                if other_id not in seen and selects(selector, labels_of(other)):
                    seen.add(other_id)
                    parts.append(other)
    return [rule for part in parts for rule in dig_maps(part, "rules")]


def rights_in(rules: Iterable[Json]) -> Iterator[Right]:
    for rule in rules:
        verbs, names = dig_list(rule, "verbs"), dig_list(rule, "resourceNames") or [None]
        groups, resources = dig_list(rule, "apiGroups"), dig_list(rule, "resources")
        yield from (Right(*parts) for parts in product(verbs, groups, resources, names))
        yield from (Right(verb, url=url) for verb, url in product(verbs, dig_list(rule, "nonResourceURLs")))


def _bindings_of(state: ClusterState, user: User) -> Iterator[tuple[ObjectId, Json]]:
    subjects = [("User", user.name), *(("Group", group) for group in user.groups)]
    for kind, subject in product((CLUSTER_ROLE_BINDING, ROLE_BINDING), subjects):
        yield from state.table.find(kind, _subjects_of, subject)


def _subjects_of(binding: Json) -> list[tuple[str, str]]:
    def as_user_or_group(subject: Json) -> tuple[str, str]:
        kind, name = dig_text(subject, "kind"), dig_text(subject, "name")
        namespace = dig_text(subject, "namespace") or dig_text(binding, "metadata", "namespace")
        return ("User", f"{_ACCOUNT_PREFIX}{namespace}:{name}") if kind == "ServiceAccount" else (kind, name)

    return list(map(as_user_or_group, dig_maps(binding, "subjects")))


def _allows(rule: Json, right: Right) -> bool:
    if not _lists(rule, "verbs", right.verb):
        return False
    if right.url is not None:
        urls = map(str, dig_list(rule, "nonResourceURLs"))
        return any(
            url == right.url or (url.endswith("*") and right.url.startswith(url.rstrip("*"))) for url in urls
        )
    _, slash, subresource = right.resource.partition("/")
    names = dig_list(rule, "resourceNames")
    return (
        _lists(rule, "apiGroups", right.group)
        and _lists(rule, "resources", right.resource, f"*{slash}{subresource}")
        and (not names or right.name in names)
    )


def _lists(rule: Json, key: str, *wanted: str) -> bool:
    return any(entry == "*" or entry in wanted for entry in dig_list(rule, key))
