"""Whether a rehearsal bears edits out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from kube_rehearse.fixing.candidates import Wish
from kube_rehearse.fixing.edits import DeclinedError, applied, exactly
from kube_rehearse.fixing.stages import Stage, Subject
from kube_rehearse.manifests.problems import KUSTOMIZE_BUILD
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json


class RefutedError(DeclinedError):
    """A rehearsal does not bear the edits out, and tells which objects are at fault."""

    def __init__(self, reasons: dict[Subject, str]) -> None:
        super().__init__(next(iter(reasons.values())))
        self.reasons = reasons


def require_intended(before: Stage, after: Stage, wishes: list[Wish]) -> None:
    """Each finding is gone, and in every target the objects are what was wished for, and no others."""
    if failure := next((one for one in after.report.failures if one not in before.report.failures), None):
        raise DeclinedError(f"the result cannot be rehearsed: {failure}")
    for old, new in zip(before.report.results, after.report.results, strict=False):
        own = [wish for wish in wishes if wish.target.name == old.name]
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
                    raise RefutedError({wish.mark.subject: reason for wish in blamed})
                raise DeclinedError(reason if own else f"it would also change the target {old.name}")
    if staying := [wish for wish in wishes if after.marks[wish.mark] >= max(before.marks[wish.mark], 1)]:
        raise RefutedError({wish.mark.subject: "the finding would still be there" for wish in staying})


def require_no_new_error(before: Stage, after: Stage) -> None:
    reasons: dict[Subject, str] = {}
    for mark, finding in after.errors_beyond(before).items():
        reasons.setdefault(mark.subject, f"the result would have error[{finding.rule}]: {finding.message}")
    if reasons:
        raise RefutedError(reasons)


def require_same_build(plain: Stage, built: Stage, wish: Wish, patched: dict[Manifest, Json]) -> None:
    """A new kustomization must yield what `-f` does, with the definitions that win today."""
    require_no_new_error(plain, built)
    wanted = {exactly(manifest.body): body for manifest, body in patched.items()}
    old, new = (
        [
            one.body
            for r in stage.report.results
            if r.name == wish.target.name
            for one in r.rehearsal.input.manifests
        ]
        for stage in (plain, built)
    )
    if _tally(wanted.get(exactly(body), body) for body in old) != _tally(new):
        raise DeclinedError("kustomize would not build the same objects from these files")


def _intended(manifests: list[Manifest], wishes: list[Wish]) -> dict[Manifest, Any]:
    bodies: dict[Manifest, Any] = {manifest: manifest.body for manifest in manifests}
    try:
        for wish in wishes:
            for manifest, edits in wish.edits.items():
                for edit in edits:
                    bodies[manifest] = applied(bodies[manifest], edit)
    except LookupError:
        raise DeclinedError("another edit changes the same field") from None
    return bodies


def _tally(bodies: Iterable[Any]) -> Counter[str]:
    return Counter(exactly(body) for body in bodies if body is not None)
