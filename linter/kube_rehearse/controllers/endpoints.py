"""Services that will have no endpoints, as their selector or a named port matches no pod template."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from kube_rehearse.controllers.pods import CONTROLLER_LABELS
from kube_rehearse.controllers.run_time import MAY_HAVE_MOVED, RunTime
from kube_rehearse.model.changes import Change
from kube_rehearse.model.objects import SERVICE, ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.selectors import Label, label_pairs
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.steps import ACCEPTED, Action, Step
from kube_rehearse.model.values import (
    Json,
    Unknown,
    dig,
    dig_list,
    dig_map,
    dig_maps,
    dig_text,
    holds_unknown,
)
from kube_rehearse.model.workloads import (
    DEPLOYMENT,
    POD,
    REPLICA_SET,
    ROLLING_KINDS,
    STATEFUL_SET,
    TEMPLATE,
    TEMPLATE_PATHS,
    containers_of,
    workloads_in,
)
from kube_rehearse.server.hints import closest
from kube_rehearse.server.unknowns import known, unless_unknown

_TEMPLATES = {**TEMPLATE_PATHS, ("argoproj.io", "Rollout"): TEMPLATE}
_ADDED_LABELS = {"rollouts-pod-template-hash", *(key for keys in CONTROLLER_LABELS.values() for key in keys)}
_BUILT_IN_OWNERS = {kind for _, kind in TEMPLATE_PATHS}


class Template(NamedTuple):
    owner: ObjectId
    labels: Json
    spec: Json
    is_hidden: bool
    """Its labels are still a variable, and may be any."""

    @property
    def port_names(self) -> list[str]:
        ports = (port for container in containers_of(self.spec) for port in dig_maps(container, "ports"))
        return [name for port in ports if (name := dig_text(port, "name"))]

    def lacks(self, selector: Json) -> list[str]:
        """The keys of a selector that its pods do not meet."""
        return [
            key
            for key, value in selector.items()
            if not self.is_hidden
            and self.labels.get(key) != value
            and (key in self.labels or key not in _ADDED_LABELS)
            and Change((), self.labels.get(key), value).certain
        ]


class Unserved(NamedTuple):
    service: ObjectId
    selector: Json
    port: int | None
    """The index of a port whose target no selected template names. None if the selector matches nothing."""
    nearest: Template | None
    doubt: str


class EndpointChecker:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal
        self._run_time = RunTime.after(rehearsal)
        self._old = cache(partial(_templates_in, rehearsal.before))
        self._new = cache(partial(_templates_in, rehearsal.final))

    def unserved(self) -> Iterator[Unserved]:
        """Only what the apply brings about."""
        rehearsal = self._rehearsal
        if rehearsal.before.basis is Basis.OFFLINE:
            return
        services = {step.id: None for step in rehearsal.steps_of(SERVICE) if step.action in ACCEPTED}
        withdrawn = (
            (step.id.namespace, label)
            for step in rehearsal.steps_of(*_TEMPLATES)
            for label in _labels_at_stake(step)
        )
        for namespace, label in dict.fromkeys(withdrawn):
            services |= dict.fromkeys(rehearsal.final.holders(SERVICE, _selected_labels, (namespace, label)))
        for key in services:
            service = rehearsal.final.get(key)
            if (selector := _selector_of(service)) and service:
                selected = self._new(key.namespace).selected_by(selector)
                for port in _ports_without_target(service, selected) if selected else [None]:
                    yield from self._if_caused(key, service, port, selected)

    def _if_caused(
        self, key: ObjectId, service: Json, port: int | None, selected: list[Template]
    ) -> Iterator[Unserved]:
        rehearsal, selector = self._rehearsal, _selector_of(service)
        old = rehearsal.before.get(key)
        served = self._old(key.namespace).selected_by(_selector_of(old)) if _selector_of(old) else []
        is_same = _selector_of(old) == selector
        if port is not None:
            name = dig_list(service, "spec", "ports")[port]["targetPort"]
            is_same = is_same and any(one.get("targetPort") == name for one in dig_maps(old, "spec", "ports"))
            served = [one for one in served if name in one.port_names or not is_same]
        held_back = self._held_back.get(key.namespace)
        if not served and (is_same or (held_back and held_back.selected_by(selector))):
            return
        nearest = selected[0] if selected else self._nearest(key, selector, served)
        state = rehearsal.before
        is_known = is_same or all(state.covers(Scope(*kind, key.namespace)) for kind in ROLLING_KINDS)
        if not is_known and not served and not selected:
            return
        doubt = self._doubt(key, selector, selected)
        if doubt and not served and not nearest:
            return  # nothing suggests a mistake
        if not is_known or not (is_same or nearest or state.covers(Scope(*POD, key.namespace))):
            doubt = "the cluster may have pods that the state does not show"
        yield Unserved(key, selector, port, nearest, doubt)

    def _nearest(self, key: ObjectId, selector: Json, served: list[Template]) -> Template | None:
        """What it selected until now, or else a template of the apply that differs by little."""
        templates, written = self._new(key.namespace), self._rehearsal.steps_by_object
        if kept := [templates.by_owner[one.owner] for one in served if one.owner in templates.by_owner]:
            return min(kept, key=lambda one: len(one.lacks(selector)))
        near = templates.near(selector, key.name)
        return next((one for one in near if one.owner in written and len(one.lacks(selector)) == 1), None)

    @cached_property
    def _held_back(self) -> dict[str | None, "_Templates"]:
        """By namespace, the workloads that are refused, which findings of their own say."""
        bodies: dict[str | None, list[Template]] = {}
        for step in self._rehearsal.steps_of(*_TEMPLATES) if self._rehearsal.fails else ():
            if step.manifest and step.action in (Action.REJECT, Action.SKIP):
                bodies.setdefault(step.id.namespace, []).append(_template(step.id, step.manifest.body))
        return {namespace: _Templates(its) for namespace, its in bodies.items()}

    def _doubt(self, key: ObjectId, selector: Json, selected: list[Template]) -> str:
        if selected:
            return self._run_time.may_rewrite(selected[0].owner)
        if self._rehearsal.has_unrendered_neighbours:
            return MAY_HAVE_MOVED
        if application := self._run_time.unfollowed_application:
            return f"{application} may deploy its pods"
        if key.namespace == "kube-system":
            return "it may select static pods, which no workload makes"
        if operand := self._run_time.custom_resource_like(
            [key.name, *map(str, selector.values())], key.namespace
        ):
            return f"the operator of {operand} may make its pods"
        for kind in (POD, DEPLOYMENT, STATEFUL_SET):
            if maker := self._run_time.workload_that_may(("create", "patch", "update"), kind, key.namespace):
                return f"{maker} has the right to make or label its pods"
        return ""


class _Templates:
    """Filed by their labels, so that thousands of Services need not each look at them all."""

    def __init__(self, templates: list[Template]) -> None:
        self._all = templates
        self.by_owner = {one.owner: one for one in templates}
        self._vague = [one for one in templates if one.is_hidden or holds_unknown(one.labels)]
        self._by_label: dict[str, list[Template]] = {}
        for template in templates:
            for key, value in template.labels.items():
                self._by_label.setdefault(f"{key}={value}", []).append(template)
        self._labels = tuple(self._by_label)

    def selected_by(self, selector: Json) -> list[Template]:
        for candidates in (self._with_each_label(selector)[0], self._vague):
            if found := [one for one in candidates if not one.lacks(selector)]:
                return found
        return []

    def near(self, selector: Json, name: str) -> Iterator[Template]:
        """Those that may lack only one label. With no other to go by, it is misspelt or the name must fit."""
        if len(selector) > 1:
            for candidates in (*self._with_each_label(selector)[:2], self._vague):
                yield from candidates
        elif self._all:
            namesakes = (ObjectId(*kind, self._all[0].owner.namespace, name) for kind in _TEMPLATES)
            yield from (self.by_owner[key] for key in namesakes if key in self.by_owner)
            for key, value in selector.items():
                yield from self._by_label.get(closest(f"{key}={value}", self._labels), ())

    def _with_each_label(self, selector: Json) -> list[list[Template]]:
        """The fewest first. Any may meet an unknown value, or a label that controllers add."""
        lists = (
            self._all
            if key in _ADDED_LABELS or isinstance(value, Unknown)
            else self._by_label.get(f"{key}={value}", [])
            for key, value in selector.items()
        )
        return sorted(lists, key=len)


def _templates_in(state: ClusterState, namespace: str | None) -> _Templates:
    """A pod or ReplicaSet that a workload owns gives way to that workload's."""
    bodies = workloads_in(state, namespace, _TEMPLATES)
    return _Templates([_template(key, body) for key, body in bodies.items() if not _is_derived(key, body)])


def _template(key: ObjectId, body: Json | None) -> Template:
    at = _TEMPLATES[key.group_kind]
    labels = unless_unknown(None, lambda: known(body, *at, "metadata", "labels") or {})
    return Template(key, dig_map(labels), dig_map(body, *at, "spec"), labels is None)


def _is_derived(key: ObjectId, body: Json) -> bool:
    owners = dig_maps(body, "metadata", "ownerReferences") if key.group_kind in (POD, REPLICA_SET) else ()
    return any(owner.get("kind") in _BUILT_IN_OWNERS for owner in owners)


def _selector_of(service: Json | None) -> Json:
    return {} if dig(service, "spec", "type") == "ExternalName" else dig_map(service, "spec", "selector")


def _selected_labels(service: Json) -> list[tuple[str, Label]]:
    namespace = dig_text(service, "metadata", "namespace")
    return [(namespace, label) for label in label_pairs(_selector_of(service))]


def _labels_at_stake(step: Step) -> list[Label]:
    """Those that its pods lose. If they lose a port's name, any label may lead to its Service."""
    if step.before is None or step.action not in (Action.UPDATE, Action.DELETE):
        return []
    old, new = _template(step.id, step.before), _template(step.id, step.after)
    kept = label_pairs(new.labels) if {*old.port_names} <= {*new.port_names} else []
    return [label for label in label_pairs(old.labels) if label not in kept]


def _ports_without_target(service: Json, selected: list[Template]) -> list[int | None]:
    targets = [dig(port, "targetPort") for port in dig_list(service, "spec", "ports")]
    named = [(index, one) for index, one in enumerate(targets) if isinstance(one, str)]
    names = [name for template in selected for name in template.port_names] if named else []
    if any(isinstance(name, Unknown) for name in names) or any(one.is_hidden for one in selected):
        return []
    return [index for index, name in named if name not in names and not isinstance(name, Unknown)]
