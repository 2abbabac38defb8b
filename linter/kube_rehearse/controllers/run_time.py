"""What may be made while the cluster runs, though no manifest and no state holds it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self

from kube_rehearse.controllers.pods import claim_templates, pod_of
from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION, HELM_RELEASE
from kube_rehearse.model.changes import Change
from kube_rehearse.model.objects import (
    CLAIM,
    CONFIG_MAP,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    GroupKind,
    ObjectId,
    annotations_of,
)
from kube_rehearse.model.references import INGRESS, MAKER_KINDS, made_by
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import ACCEPTED, Action, Step
from kube_rehearse.model.values import Json, Unknown, dig_maps, dig_text, holds_unknown
from kube_rehearse.model.workloads import JOB, POD, STATEFUL_SET, TEMPLATE_PATHS, account_of, workloads_in
from kube_rehearse.server.admission.controller_pods import pod_mutator
from kube_rehearse.server.catalog import BUILTIN_GROUPS
from kube_rehearse.server.hints import closest
from kube_rehearse.server.rbac import binding_that_allows
from kube_rehearse_schemas.operators import COPIED_ON_REQUEST, INERT_KINDS

_IN_EVERY_NAMESPACE = {
    (SERVICE_ACCOUNT, "default"),
    (CONFIG_MAP, "kube-root-ca.crt"),
    (CONFIG_MAP, "openshift-service-ca.crt"),
}
_STOCK = (
    ObjectId(*SERVICE, "default", "kubernetes"),
    ObjectId(*CONFIG_MAP, "kube-system", "extension-apiserver-authentication"),
)
_APPLICATIONS = (ARGO_APPLICATION, FLUX_KUSTOMIZATION, HELM_RELEASE)
_SERVING_CERTIFICATE = "service.beta.openshift.io/serving-cert-secret-name"
MAY_HAVE_MOVED = "an application that could not be rendered may hold what is missing"


def is_stock(key: ObjectId) -> bool:
    return (key.group_kind, key.name) in _IN_EVERY_NAMESPACE or key in _STOCK


class RunTime:
    """`steps` are those of the apply, whose hooks and workloads may act in any namespace.

    With `follows`, what the applications among them deploy is in the state, or will be.
    """

    def __init__(self, state: ClusterState, steps: Sequence[Step], *, follows: bool) -> None:
        self.state, self.steps, self._follows = state, steps, follows
        # Thousands of references may be missing, and each asks the same of its namespace.
        self._made_in = cache(self._find_made_in)
        self._allowed = cache(self._find_allowed)
        self._unknown_in = cache(self._find_unknown_in)
        self._names_in = cache(lambda *scope: tuple(key.name for key in state.in_namespace(*scope)))

    @classmethod
    def after(cls, rehearsal: Rehearsal) -> Self:
        return cls(rehearsal.final, rehearsal.steps, follows=rehearsal.cluster_after is not None)

    def maker_of(self, wanted: ObjectId) -> ObjectId | None:
        """What asks a known operator for this Secret or ConfigMap, or the StatefulSet of this claim.

        An object of the apply whose name or namespace is still a variable may be the wanted one itself.
        """
        if stand_in := next((key for key in self._of_unknown_name if _may_be(key, wanted)), None):
            return stand_in
        if wanted.group_kind == CLAIM:
            sets = self.state.in_namespace(STATEFUL_SET, wanted.namespace).items()
            return next((key for key, body in sets if _is_claim_of(key, body, wanted.name)), None)
        if wanted.group_kind not in (SECRET, CONFIG_MAP):
            return None
        for made in map(self._made_in, (wanted.namespace, None)):
            names = made if isinstance(wanted.name, Unknown) else (wanted.name, None)
            for one, key in (pair for name in names for pair in made.get(name, ())):
                if _may_be(one, wanted):
                    return key
        copies = self.state.holders(wanted.group_kind, _name_if_copied, wanted.name)
        return next(copies, None)

    def _find_made_in(self, namespace: str | None) -> dict[str | None, list[tuple[ObjectId, ObjectId]]]:
        """Each made object with its maker, by its name. None stands for the names that are not known."""
        made = defaultdict(list)
        for kind in (*MAKER_KINDS, INGRESS, SERVICE):
            for key, body in self.state.in_namespace(kind, namespace).items():
                for one in (*made_by(key, body), *_certificates(key, body)):
                    made[None if isinstance(one.name, Unknown) else one.name].append((one, key))
        return dict(made)

    def nearest_name(self, absent: ObjectId) -> str:
        """Of the objects of its kind and namespace. Empty if none is close."""
        names = self._names_in(absent.group_kind, absent.namespace)
        return closest(absent.name, filter(absent.name.__ne__, names) if self.state.get(absent) else names)

    def may_make(self, wanted: ObjectId, needed_by: ObjectId, *, exists: bool = False) -> str:
        """A guess at what creates it, or adds a key to it if it `exists`. Empty if there is none."""
        if wanted.group_kind in (SECRET, CONFIG_MAP) and (hook := self._hook_other_than(needed_by)):
            return f"the hook {hook} may write it"
        verbs = ("update", "patch") if exists else ("create",)
        if writer := self.workload_that_may(verbs, wanted.group_kind, wanted.namespace, needed_by):
            return f"{writer} has the right to write it"
        if application := self.unfollowed_application:
            return f"{application} may deploy it"
        operand = self.custom_resource_like([wanted.name], wanted.namespace)
        return f"the operator of {operand} may write it" if operand else ""

    @cached_property
    def unfollowed_application(self) -> ObjectId | None:
        """One that this apply writes, and whose own objects are not rehearsed."""
        written = (step.id for step in self.steps if step.action in ACCEPTED and not self._follows)
        return next((key for key in written if key.group_kind in _APPLICATIONS), None)

    def may_rewrite(self, workload: ObjectId) -> str:
        """The doubt that a mutating webhook or policy casts on anything said of its pods."""
        body = self.state.get(workload) or self._written_workloads.get(workload)
        has_pods = body and workload.group_kind in TEMPLATE_PATHS
        mutator = pod_mutator(self.state, pod_of(workload, body)) if body and has_pods else ""
        return mutator and f"{mutator} may rewrite the pods"

    def workload_that_may(
        self, verbs: Sequence[str], kind: GroupKind, namespace: str | None, other_than: ObjectId | None = None
    ) -> ObjectId | None:
        """One of this apply, or of that namespace. Every cluster has some controller with every right."""
        allowed = self._allowed(tuple(verbs), kind, namespace)
        return next((key for key in allowed if key != other_than), None)

    def _find_allowed(self, verbs: Sequence[str], kind: GroupKind, namespace: str | None) -> list[ObjectId]:
        by_account = defaultdict(list)
        for key, body in (
            workloads_in(self.state, namespace, TEMPLATE_PATHS) | self._written_workloads
        ).items():
            by_account[account_of(key, body)].append(key)
        plural = kind[1].lower() + ("es" if kind[1].endswith("s") else "s")
        return [
            key
            for account, keys in by_account.items()
            if binding_that_allows(self.state, account, verbs, kind[0], plural, namespace)
            for key in reversed(keys)
        ]

    def custom_resource_like(self, names: Sequence[str], namespace: str | None) -> ObjectId | None:
        """One of a kind that we know nothing of, whose name is part of one of these or which mentions it."""
        resources = self._unknown_in(namespace)
        wanted = [(_words_of(name), repr(name)) for name in names]
        for key, own, spec in sorted(resources, key=lambda one: one[0].name not in names):
            if any(own in words or words in own or quoted in spec for words, quoted in wanted):
                return key
        return None

    def _find_unknown_in(self, namespace: str | None) -> list[tuple[ObjectId, str, str]]:
        """Each with the words of its name, and its spec as text."""
        found: list[tuple[ObjectId, Json]] = []
        for kind in filter(self._is_unknown, self.state.table.group_kinds()):
            found += self.state.in_namespace(kind, namespace).items()
            found += self.state.in_namespace(kind, None).items()
        found += [
            (one.id, one.after) for one in self.steps if one.after and self._is_unknown(one.id.group_kind)
        ]
        return [(key, _words_of(key.name), repr(body.get("spec"))) for key, body in found]

    def _is_unknown(self, kind: GroupKind) -> bool:
        is_known = kind in MAKER_KINDS or kind[1] in INERT_KINDS or (self._follows and kind in _APPLICATIONS)
        return kind[0] not in BUILTIN_GROUPS and not is_known

    def _hook_other_than(self, key: ObjectId) -> ObjectId | None:
        return next((hook for hook in self._hooks if hook != key), None)

    @cached_property
    def _hooks(self) -> list[ObjectId]:
        hooks = (step for step in self.steps if step.hook and step.id.group_kind in (JOB, POD))
        return [step.id for step in hooks if step.action is not Action.SKIP]

    @cached_property
    def _of_unknown_name(self) -> list[ObjectId]:
        return [step.id for step in self.steps if step.manifest and holds_unknown([*step.id])]

    @cached_property
    def _written_workloads(self) -> dict[ObjectId, Json]:
        return {one.id: one.after for one in self.steps if one.after and one.id.group_kind in TEMPLATE_PATHS}


def _is_claim_of(key: ObjectId, stateful_set: Json, claim: str) -> bool:
    return any(
        claim.rpartition("-")[0] == f"{name}-{key.name}" for name in claim_templates(key, stateful_set)
    )


def _words_of(name: str) -> str:
    """So that `orders` is found in `orders-app`, and not in `borders`."""
    return f"-{re.sub(r'[._]', '-', name)}-"


def _may_be(made: ObjectId, wanted: ObjectId) -> bool:
    """What has no namespace is made in several."""
    return all(
        one in (None, other) or not Change((), one, other).certain
        for one, other in zip(made, wanted, strict=True)
    )


def _certificates(key: ObjectId, body: Json) -> list[ObjectId]:
    """The Secrets that annotations on an Ingress or a Service ask for."""
    annotations = annotations_of(body)
    names = [dig_text(annotations, _SERVING_CERTIFICATE)]
    if any(name.startswith(("cert-manager.io/", "kubernetes.io/tls-acme")) for name in annotations):
        names += [dig_text(tls, "secretName") for tls in dig_maps(body, "spec", "tls")]
    return [ObjectId(*SECRET, key.namespace, name) for name in names if name]


def _name_if_copied(body: Json) -> list[str]:
    is_copied = any(name.startswith(COPIED_ON_REQUEST) for name in annotations_of(body))
    return [dig_text(body, "metadata", "name")] if is_copied else []
