"""A CRD in crds/ that Helm will not bring up to date."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.changes import changes
from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import CRDS_STAGE
from kube_rehearse.model.objects import CRD
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, dig_list
from kube_rehearse_rules.common.explaining import MOST_SPOTS

EXPLANATION = """
    `helm upgrade` never applies the files in a chart's `crds/` folder, and a Helm 3 install skips the CRDs
    that exist already. The new version of the operator then runs against the old schema: the server drops the
    fields that are new, and does not serve the kinds that are new.

    Apply the CRDs yourself before the upgrade. In a Flux HelmRelease, set `spec.upgrade.crds: CreateReplace`.
    A CRD that differs only in its descriptions is a note.
"""
_MOST_REPORTED_SINGLY = 3
_VERSIONS = ("spec", "versions")


@rule("helm-crd-left-behind", Severity.WARNING, "A CRD in crds/ that Helm will not update.", EXPLANATION)
def helm_crd_left_behind(rehearsal: Rehearsal) -> Iterator[Problem]:
    update = rehearsal.options.profile.words.update_crds
    remedy = f"{update}; that changes the CRD for all its users in the cluster"
    problems = list(_left_behind(rehearsal, remedy))
    spots = [
        spot for each in problems if each.severity is None for spot in each.spots if isinstance(spot, Spot)
    ]
    if len(spots) > _MOST_REPORTED_SINGLY:
        names = some((spot.step.id.name for spot in spots), MOST_SPOTS)
        message = (
            f"{len(spots)} CRDs in crds/ are new or differ from the live ones, and Helm sends none of them"
        )
        yield Problem(message, remedy, tuple(spots[:MOST_SPOTS]), details=(("left behind", names),))
    else:
        yield from problems


def _left_behind(rehearsal: Rehearsal, remedy: str) -> Iterator[Problem]:
    state = rehearsal.before
    for step in rehearsal.steps_of(CRD):
        if step.stage != CRDS_STAGE or step.action is not Action.SKIP or step.after or not step.manifest:
            continue
        if step.before is None:
            if state.lacks(step.id) or state.basis is Basis.BASE:
                message = f"{step.id} is new in crds/, and an upgrade does not install it"
                yield Problem(message, remedy, (Spot(step),))
            continue
        differences = list(changes(_versions(step.before), _versions(step.manifest.body), _VERSIONS))
        if differences:
            telling = [change for change in differences if change.path[-1] != "description"]
            yield Problem(
                f"{step.id} differs from the live CRD in {count(len(differences), 'field')}, "
                "and Helm leaves the live one as it is",
                remedy,
                (Spot(step, (telling or differences)[0].path),),
                None if telling else Severity.NOTE,
            )


def _versions(crd: Json) -> Any:
    return _without_empties(dig_list(crd, *_VERSIONS))


def _without_empties(value: Any) -> Any:
    """The server leaves out most empty values when it stores a CRD."""
    if isinstance(value, dict):
        return {key: _without_empties(item) for key, item in value.items() if item or item == {}}
    return list(map(_without_empties, value)) if isinstance(value, list) else value
