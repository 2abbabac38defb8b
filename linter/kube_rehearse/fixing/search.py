"""Tries edits until none is left that a rehearsal bears out."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from kube_rehearse.engine.job import Job
from kube_rehearse.fixing import verdicts
from kube_rehearse.fixing.candidates import Candidate, Candidates, Passed, Wish, in_layers
from kube_rehearse.fixing.copies import Drafts
from kube_rehearse.fixing.edits import DeclinedError
from kube_rehearse.fixing.proposals import Proposal
from kube_rehearse.fixing.saving import Change
from kube_rehearse.fixing.stages import Rehearser, Stage, Subject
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
    passed: list[Passed]
    before: Report
    after: Report


def find_edits(
    job: Job, rules: dict[str, Rule], policy: Policy, *, unsafe: bool, bystanders: Collection[Target] = ()
) -> Result:
    """Writes none of the user's files. One that a target outside the job reads is left alone."""
    with TemporaryDirectory(prefix="rehearse-fix-") as scratch:
        search = _Search(Rehearser(job, rules, policy, Path(scratch).resolve()), bystanders, unsafe, {})
        first = stage = search.rehearser.rehearse({})
        made: list[Wish] = []
        while True:
            stage, kept, passed = search.one_round(stage)
            if not kept:
                break
            made += kept
    private = {file for wish in made if _is_for_a_secret(wish.proposal) for file in wish.files}
    changes = [
        Change(path, search.originals.get(path), data, path in private)
        for path, data in sorted(stage.drafts.items())
    ]
    return Result(changes, [wish.proposal for wish in made], passed, first.report, stage.report)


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
    bystanders: Collection[Target]
    unsafe: bool
    originals: Drafts

    def one_round(self, start: Stage) -> tuple[Stage, list[Wish], list[Passed]]:
        """Most edits hold, so a whole layer is tried at once. After a success, the rest wait a round."""
        candidates = self._candidates(start)
        stage, passed = start, candidates.passed
        kept: list[Candidate] = []
        made: list[Wish] = []
        for layer in in_layers(candidates.found):
            waiting = [] if kept else [layer]
            while waiting:
                group = waiting.pop()
                try:
                    stage, made = self._attempt(start, candidates, kept + group)
                    kept += group
                except DeclinedError as error:
                    reasons = error.reasons if isinstance(error, verdicts.RefutedError) else {}
                    if parts := _split(group, reasons):
                        waiting += reversed(parts)
                        continue
                    wishes = (wish for candidate in group for wish in candidate.wishes)
                    passed += (
                        Passed(one.proposal, reasons.get(one.mark.subject, str(error))) for one in wishes
                    )
        return stage, made, passed

    def _candidates(self, stage: Stage) -> Candidates:
        return Candidates(self.rehearser, stage, self.originals, self.bystanders, self.unsafe)

    def _attempt(self, start: Stage, source: Candidates, group: list[Candidate]) -> tuple[Stage, list[Wish]]:
        """One fault can hide the next, so an error that appears may be mended in its turn."""
        stage, made = self._step(start, source, group)
        for _ in range(_LONGEST_CHAIN):
            if not (errors := stage.errors_beyond(start)):
                break
            source = self._candidates(stage)
            layers = in_layers(one for one in source.found if any(wish.mark in errors for wish in one.wishes))
            if not layers:
                break
            stage, more = self._step(stage, source, layers[0])
            made += more
        verdicts.require_no_new_error(start, stage)
        return stage, made

    def _step(self, before: Stage, source: Candidates, group: list[Candidate]) -> tuple[Stage, list[Wish]]:
        drafts = source.splicer.drafts_with(frozenset().union(*(one.splices for one in group)))
        drafts |= {path: data for one in group for path, data in one.new_files.items()}
        wishes = [wish for one in group for wish in one.wishes]
        try:
            after = self.rehearser.rehearse(drafts)
            verdicts.require_intended(before, after, wishes)
            for wish in wishes:
                if added := wish.proposal.kustomization:
                    options = wish.target.input
                    instead = {options: options._replace(files=(), recursive=False, kustomize=added.folder)}
                    verdicts.require_same_build(
                        after, self.rehearser.rehearse(drafts, instead), wish, added.builds
                    )
        except CannotRunError as error:
            raise DeclinedError(f"the result cannot be rehearsed: {error}") from None
        return after, wishes
