"""Services that will have no endpoints, as their selector or a named port matches no pod template."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kube_rehearse.controllers.pods import CONTROLLER_LABELS
from kube_rehearse.controllers.run_time import MAY_HAVE_MOVED, RunTime
from kube_rehearse.model.changes import Change
from kube_rehearse.model.objects import SERVICE, ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.selectors import Label, label_pairs
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.steps import ACCEPTED, Action, Step
from kube_rehearse.model.values import Json, Unknown, dig, dig_list, dig_map, dig_maps, dig_text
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
        self._old = cache(lambda namespace: _Templates(rehearsal.before, namespace))
        self._new = cache(lambda namespace: _Templates(rehearsal.final, namespace))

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
        if not served and (is_same or self._is_held_back(selector, key.namespace)):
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
        templates, written = self._new(key.namespace).all, self._rehearsal.steps_by_object
        owners = {one.owner for one in served}
        near = [one for one in templates if one.owner in owners] or [
            one for one in templates if one.owner in written and _is_near(key, selector, one)
        ]
        return min(near, key=lambda one: len(one.lacks(selector)), default=None)

    def _is_held_back(self, selector: Json, namespace: str | None) -> bool:
        """Whether its workload is refused, which a finding of its own says."""
        steps = self._rehearsal.steps_of(*_TEMPLATES) if self._rehearsal.fails else ()
        return any(
            step.id.namespace == namespace and not _template(step.id, step.manifest.body).lacks(selector)
            for step in steps
            if step.manifest and step.action in (Action.REJECT, Action.SKIP)
        )

    def _doubt(self, key: ObjectId, selector: Json, selected: list[Template]) -> str:
        if selected:
            return self._run_time.may_rewrite(selected[0].owner)
        if self._rehearsal.has_unrendered_neighbours:
            return MAY_HAVE_MOVED
        if application := self._run_time.unfollowed_application():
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
    """Those of one namespace. A pod or ReplicaSet that a workload owns gives way to that workload's."""

    def __init__(self, state: ClusterState, namespace: str | None) -> None:
        bodies = workloads_in(state, namespace, _TEMPLATES)
        self.all = [_template(key, body) for key, body in bodies.items() if not _is_derived(key, body)]
        self._by_label: dict[tuple[str, str], list[Template]] = {}
        for template in self.all:
            for key, value in template.labels.items():
                self._by_label.setdefault((key, str(value)), []).append(template)

    def selected_by(self, selector: Json) -> list[Template]:
        """The index misses unknown values and labels that controllers add, so no hit means a full search."""
        likely = min((self._by_label.get((key, str(value)), []) for key, value in selector.items()), key=len)
        found = [one for one in likely if not one.lacks(selector)]
        return found or [one for one in self.all if not one.lacks(selector)]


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


def _is_near(service: ObjectId, selector: Json, template: Template) -> bool:
    wrong, pairs = template.lacks(selector), [f"{key}={value}" for key, value in template.labels.items()]
    is_misspelt = all(closest(f"{key}={selector[key]}", pairs) for key in wrong)
    return len(wrong) == 1 and (is_misspelt or len(selector) > 1 or template.owner.name == service.name)
