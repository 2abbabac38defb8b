"""Quotes a scalar that YAML reads as a number or a boolean, where text is wanted."""

from collections.abc import Iterator

from kube_rehearse.fixing.edits import Quote
from kube_rehearse.fixing.proposals import Case, Proposal, as_written, place_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import dig


def quote_scalar(case: Case) -> Iterator[Proposal]:
    for step, manifest, refusal in case.refused(Reason.WRONG_TYPE):
        path = as_written(step, manifest, refusal.path)
        if (
            refusal.wants_text
            and isinstance(dig(manifest.body, *path), int | float)
            and case.points_at(place_of(step, manifest, refusal.path))
        ):
            yield Proposal(case.finding, f"quote {case.finding.field}", {manifest: [Quote(path)]})
