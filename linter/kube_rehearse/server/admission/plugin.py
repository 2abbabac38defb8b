"""What an admission plugin is, and what it is given."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from kube_rehearse.model.objects import NAMESPACE, GroupKind, ObjectId, group_of, id_of
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.values import Json
from kube_rehearse.server.admission.backends import Backends
from kube_rehearse.server.admission.webhook_calls import WebhookCalls
from kube_rehearse.server.catalog import Catalog
from kube_rehearse.server.context import Context, Request
from kube_rehearse.server.rbac import Grants, User
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

CREATE, UPDATE, DELETE = "CREATE", "UPDATE", "DELETE"
MAY_EXIST = "the object may exist already"
NAMESPACED = {(group_of(version), kind): it.namespaced for (version, kind), it in BUILTIN_KINDS.items()}
"""The scope of each built-in kind."""


class _CustomKinds:
    def __contains__(self, kind: object) -> bool:
        return kind not in NAMESPACED


CUSTOM_KINDS = _CustomKinds()


@dataclass
class Apply:
    """The apply that a request is part of, and what admission remembers in the course of it."""

    initial: ClusterState
    state: ClusterState
    in_effect: ClusterState
    """The state at the applier's last wait. The server takes a moment to act on a policy written since."""
    upcoming: Sequence[Json] = ()
    deployer: User | None = None
    grants: dict[str | None, Grants] = field(default_factory=dict)
    """The deployer's, by namespace."""
    counted: dict[tuple[ObjectId, GroupKind], Counter[str]] = field(default_factory=dict)
    """What the state's objects of a kind use of a quota that has no status."""
    policies: dict[tuple[str, str, str], list[ObjectId]] = field(default_factory=dict)
    """Those whose rules match an API version, a kind and an operation."""
    namespaces: dict[str, Refusal | bool] = field(default_factory=dict)
    """Why nothing can be created in each; else whether it is known to exist."""

    @cached_property
    def backends(self) -> Backends:
        return Backends(self.initial, self.state, self.upcoming)

    @cached_property
    def webhooks(self) -> WebhookCalls:
        return WebhookCalls(self.state, self.backends)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.state, self.upcoming)

    @cached_property
    def upcoming_namespaces(self) -> set[str]:
        return {id_of(body).name for body in self.upcoming if body["kind"] == NAMESPACE[1]}


@dataclass(slots=True)
class Attempt:
    """One request on its way through admission."""

    operation: str
    body: Json
    """The new object, which a plugin may replace. For a deletion, the stored one."""
    old: Json | None
    context: Context
    apply: Apply
    request: Request | None = None
    """None for a deletion, and for a pod that a controller makes."""
    verbs: tuple[str, ...] = ()
    refusals: list[Refusal] = field(default_factory=list)
    mutator: str = ""
    """A webhook or policy that may rewrite the object in ways that we cannot compute."""
    doubt: str = ""
    """Why more may change than `body` shows."""

    @property
    def new(self) -> Json | None:
        return None if self.operation == DELETE else self.body

    @property
    def namespace(self) -> Json | None:
        name = self.context.id.namespace
        return self.context.state.get(ObjectId(*NAMESPACE, None, name)) if name else None

    @property
    def may_exist(self) -> bool:
        """Whether what looks like a create may be an update, which asks less or is never sent."""
        state = self.context.state
        is_unseen = self.old is None and self.request is not None and not state.covers(self.context.id)
        return is_unseen and state.basis is not Basis.BASE

    def deny(self, refusal: Refusal) -> None:
        """Refuse the object for what it holds, unless something may change that first."""
        if self.mutator:
            refusal = refusal.only_if(f"{self.mutator} may change the object first")
        self.refusals.append(refusal.only_if(MAY_EXIST) if self.may_exist else refusal)


class Plugin(NamedTuple):
    name: str
    """Kubernetes' own, where it has one."""
    admit: Callable[[Attempt], None]
    kinds: Container[GroupKind] | None = None
    """Those that it sees. None means all."""
    operations: Collection[str] = (CREATE, UPDATE)
    reads: Sequence[GroupKind] = ()
    """The kinds that it lists, in the object's namespace or cluster-wide. The Namespace is always read."""
    also_reads: Callable[[ClusterState, Sequence[Json], Collection[str]], Iterable[Scope]] | None = None
    """What the objects of `reads` name in turn. It takes the state so far, the input and its namespaces."""
    fills_in: bool = False
    """It sets defaults, and so runs on a base revision too."""
    needs_deployer: bool = False
    is_configured: bool = False
    """It does only what the objects of `reads` tell it to, and so nothing in a state that has none."""

    def sees(self, kind: GroupKind) -> bool:
        return self.kinds is None or kind in self.kinds
