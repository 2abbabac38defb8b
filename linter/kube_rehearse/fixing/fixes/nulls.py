"""Adds the `null` that clears what a merge would leave behind."""

from collections.abc import Iterator

from kube_rehearse.fixing.edits import Put
from kube_rehearse.fixing.proposals import Case, Proposal
from kube_rehearse.model.display import some
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Reason
from kube_rehearse_rules.common.leftovers import LeftoverFinder


def add_null(case: Case) -> Iterator[Proposal]:
    for step, manifest, refusal in case.refused(Reason.INVALID_AFTER_MERGE):
        leftover = case.once(LeftoverFinder).find(step, refusal)
        if leftover and leftover.nulls:
            summary = f"set {some(map(format_path, leftover.nulls))} to null"
            yield Proposal(case.finding, summary, {manifest: [Put(path, None) for path in leftover.nulls]})
