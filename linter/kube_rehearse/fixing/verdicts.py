"""Whether a rehearsal bears edits out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from kube_rehearse.fixing.candidates import EditPlan
from kube_rehearse.fixing.edits import DeclinedError, applied, exactly
from kube_rehearse.fixing.trials import Subject, Trial
from kube_rehearse.manifests.problems import KUSTOMIZE_BUILD
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json


class RefutedError(DeclinedError):
    """A rehearsal does not bear the edits out, and tells which objects are at fault."""

    def __init__(self, reasons: dict[Subject, str]) -> None:
        super().__init__(next(iter(reasons.values())))
        self.reasons = reasons


def require_intended(before: Trial, after: Trial, plans: list[EditPlan]) -> None:
    """Each finding is gone, and in every target the objects are what was planned, and no others."""
    if failure := next((one for one in after.report.failures if one not in before.report.failures), None):
        raise DeclinedError(f"the result cannot be rehearsed: {failure}")
    for old, new in zip(before.report.results, after.report.results, strict=False):
        own = [plan for plan in plans if plan.target.name == old.name]
        loaded = old.rehearsal.input, new.rehearsal.input
        # With no build there are no objects to compare. A build that newly fails is a new error.
        builds = all(problem.rule != KUSTOMIZE_BUILD for one in loaded for problem in one.problems)
        if builds and loaded[0] is not loaded[1]:
            intended = _intended(loaded[0].manifests, own)
            expected, found = _tally(intended.values()), _tally(one.body for one in loaded[1].manifests)
            if expected != found:
                undone = expected - found
                reason = "the same text makes other objects too, or kustomize undoes the edit"
                if blamed := [w for w in own if any(exactly(intended.get(one)) in undone for one in w.edits)]:
                    raise RefutedError({plan.key.subject: reason for plan in blamed})
                raise DeclinedError(reason if own else f"it would also change the target {old.name}")
    if staying := [plan for plan in plans if after.keys[plan.key] >= max(before.keys[plan.key], 1)]:
        raise RefutedError({plan.key.subject: "the finding would still be there" for plan in staying})


def require_no_new_error(before: Trial, after: Trial) -> None:
    reasons: dict[Subject, str] = {}
    for key, finding in after.errors_beyond(before).items():
        reasons.setdefault(key.subject, f"the result would have error[{finding.rule}]: {finding.message}")
    if reasons:
        raise RefutedError(reasons)


def require_same_build(plain: Trial, built: Trial, plan: EditPlan, patched: dict[Manifest, Json]) -> None:
    """A new kustomization must yield what `-f` does, with the definitions that win today."""
    require_no_new_error(plain, built)
    wanted = {exactly(manifest.body): body for manifest, body in patched.items()}
    old, new = (
        [
            one.body
            for r in trial.report.results
            if r.name == plan.target.name
            for one in r.rehearsal.input.manifests
        ]
        for trial in (plain, built)
    )
    if _tally(wanted.get(exactly(body), body) for body in old) != _tally(new):
        raise DeclinedError("kustomize would not build the same objects from these files")


def _intended(manifests: list[Manifest], plans: list[EditPlan]) -> dict[Manifest, Any]:
    bodies: dict[Manifest, Any] = {manifest: manifest.body for manifest in manifests}
    try:
        for plan in plans:
            for manifest, edits in plan.edits.items():
                for edit in edits:
                    bodies[manifest] = applied(bodies[manifest], edit)
    except LookupError:
        raise DeclinedError("another edit changes the same field") from None
    return bodies


def _tally(bodies: Iterable[Any]) -> Counter[str]:
    return Counter(exactly(body) for body in bodies if body is not None)
