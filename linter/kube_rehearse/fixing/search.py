"""Tries edits until none is left that a rehearsal bears out."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from kube_rehearse.engine.job import Job
from kube_rehearse.fixing import verdicts
from kube_rehearse.fixing.candidates import Candidate, Candidates, Declined, EditPlan, in_layers
from kube_rehearse.fixing.copies import Drafts
from kube_rehearse.fixing.edits import DeclinedError
from kube_rehearse.fixing.proposals import Proposal
from kube_rehearse.fixing.saving import Change
from kube_rehearse.fixing.trials import Rehearser, Subject, Trial
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.policy import Policy
from kube_rehearse.model.report import Report
from kube_rehearse.model.rules import Rule
from kube_rehearse.model.secrets import confidential_values
from kube_rehearse.model.targets import Target

_LONGEST_CHAIN = 50


class Result(NamedTuple):
    changes: list[Change]
    made: list[Proposal]
    declined: list[Declined]
    before: Report
    after: Report


def find_edits(
    job: Job, rules: dict[str, Rule], policy: Policy, *, unsafe: bool, other_targets: Collection[Target] = ()
) -> Result:
    """Writes none of the user's files. One that a target outside the job reads is left alone."""
    with TemporaryDirectory(prefix="rehearse-fix-") as scratch:
        search = _Search(Rehearser(job, rules, policy, Path(scratch).resolve()), other_targets, unsafe, {})
        first = trial = search.rehearser.rehearse({})
        made: list[EditPlan] = []
        while True:
            trial, kept, declined = search.one_round(trial)
            if not kept:
                break
            made += kept
    private = {file for plan in made if _is_for_a_secret(plan.proposal) for file in plan.files}
    changes = [
        Change(path, search.originals.get(path), data, path in private)
        for path, data in sorted(trial.drafts.items())
    ]
    return Result(changes, [plan.proposal for plan in made], declined, first.report, trial.report)


def _is_for_a_secret(proposal: Proposal) -> bool:
    return any(confidential_values(manifest.body) for manifest in proposal.edits)


def _split(group: list[Candidate], blamed: Collection[Subject]) -> list[list[Candidate]]:
    """The parts to try in turn after a group has failed. None, if each of its edits has failed by itself.

    Edits of different objects seldom bear on each other, so one rehearsal judges one edit of every object.
    """
    suspects = [candidate for candidate in group if any(one in blamed for one in candidate.subjects)]
    if not suspects:
        half = len(group) // 2
        return [group[:half], group[half:]] if half else []
    first = set({frozenset(one.subjects): one for one in reversed(suspects)}.values())
    cleared = set(group).difference(suspects)
    parts = [
        [one for one in group if one in cleared],
        [one for one in suspects if one in first],
        [one for one in suspects if one not in first],
    ]
    return [] if len(first) == len(group) else list(filter(None, parts))


@dataclass
class _Search:
    rehearser: Rehearser
    other_targets: Collection[Target]
    unsafe: bool
    originals: Drafts

    def one_round(self, start: Trial) -> tuple[Trial, list[EditPlan], list[Declined]]:
        """Most edits hold, so a whole layer is tried at once. After a success, the rest wait a round."""
        candidates = self._candidates(start)
        trial, declined = start, candidates.declined
        kept: list[Candidate] = []
        made: list[EditPlan] = []
        for layer in in_layers(candidates.found):
            waiting = [] if kept else [layer]
            while waiting:
                group = waiting.pop()
                try:
                    trial, made = self._attempt(start, candidates, kept + group)
                    kept += group
                except DeclinedError as error:
                    reasons = error.reasons if isinstance(error, verdicts.RefutedError) else {}
                    if parts := _split(group, reasons):
                        waiting += reversed(parts)
                        continue
                    plans = (plan for candidate in group for plan in candidate.plans)
                    declined += (
                        Declined(one.proposal, reasons.get(one.key.subject, str(error))) for one in plans
                    )
        return trial, made, declined

    def _candidates(self, trial: Trial) -> Candidates:
        return Candidates(self.rehearser, trial, self.originals, self.other_targets, self.unsafe)

    def _attempt(
        self, start: Trial, source: Candidates, group: list[Candidate]
    ) -> tuple[Trial, list[EditPlan]]:
        """One fault can hide the next, so an error that appears may be mended in its turn."""
        trial, made = self._step(start, source, group)
        for _ in range(_LONGEST_CHAIN):
            if not (errors := trial.errors_beyond(start)):
                break
            source = self._candidates(trial)
            layers = in_layers(one for one in source.found if any(plan.key in errors for plan in one.plans))
            if not layers:
                break
            trial, more = self._step(trial, source, layers[0])
            made += more
        verdicts.require_no_new_error(start, trial)
        return trial, made

    def _step(
        self, before: Trial, source: Candidates, group: list[Candidate]
    ) -> tuple[Trial, list[EditPlan]]:
        drafts = source.splicer.drafts_with(frozenset().union(*(one.splices for one in group)))
        drafts |= {path: data for one in group for path, data in one.new_files.items()}
        plans = [plan for one in group for plan in one.plans]
        try:
            after = self.rehearser.rehearse(drafts)
            verdicts.require_intended(before, after, plans)
            for plan in plans:
                if added := plan.proposal.kustomization:
                    options = plan.target.input
                    instead = {options: options._replace(files=(), recursive=False, kustomize=added.folder)}
                    verdicts.require_same_build(
                        after, self.rehearser.rehearse(drafts, instead), plan, added.builds
                    )
        except CannotRunError as error:
            raise DeclinedError(f"the result cannot be rehearsed: {error}") from None
        return after, plans
