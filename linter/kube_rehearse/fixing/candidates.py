"""The edits that a trial's findings call for, as splices of files that may be written."""

import os
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from kube_rehearse.engine.silencing import Silencer, inline_ignores
from kube_rehearse.fixing.copies import Drafts
from kube_rehearse.fixing.edits import DeclinedError, Put, Remove
from kube_rehearse.fixing.fixes.table import FIXES
from kube_rehearse.fixing.proposals import Case, NewKustomization, Proposal
from kube_rehearse.fixing.splicing import Splicer, Splices, rendered_from
from kube_rehearse.fixing.text.editor import Splice
from kube_rehearse.fixing.trials import FindingKey, Rehearser, Subject, Trial, key_of
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.report import TargetResult
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.targets import Target
from kube_rehearse.reports.common.places import described, is_in_packaged_chart


class EditPlan(NamedTuple):
    """One target's proposal, with what its edits come to."""

    target: Target
    proposal: Proposal
    edits: dict[Manifest, list[Put | Remove]]
    files: set[Path]
    """Those that it edits or adds."""

    @property
    def key(self) -> FindingKey:
        return key_of(self.target.name, self.proposal.finding)


@dataclass(eq=False)
class Candidate:
    """One change of text. Targets that share a file may each plan it."""

    splices: Splices
    plans: list[EditPlan] = field(default_factory=list)

    @property
    def subjects(self) -> set[Subject]:
        return {plan.key.subject for plan in self.plans}

    @property
    def new_files(self) -> Drafts:
        added = filter(None, (plan.proposal.kustomization for plan in self.plans))
        return {path: data for one in added for path, data in one.files.items()}


def in_layers(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """No two candidates of a layer touch the same text. Each goes in the first layer that it fits."""
    layers: list[tuple[list[Candidate], dict[Path, list[Splice]]]] = []
    for candidate in candidates:
        layer = next((one for one in layers if not _overlaps(candidate, one[1])), None)
        if layer is None:
            layers.append(([], defaultdict(list)))
            layer = layers[-1]
        layer[0].append(candidate)
        for file, splice in candidate.splices:
            insort(layer[1][file], splice)
    return [members for members, _ in layers]


def _overlaps(candidate: Candidate, taken: dict[Path, list[Splice]]) -> bool:
    """The splices of each file are sorted and apart, so only the neighbours can overlap."""
    for file, splice in candidate.splices:
        at = bisect_left(taken[file], splice)
        if any(map(splice.overlaps, taken[file][max(0, at - 1) : at + 1])):
            return True
    return False


class Declined(NamedTuple):
    """A proposal that is not carried out."""

    proposal: Proposal
    reason: str


class Candidates:
    def __init__(
        self,
        rehearser: Rehearser,
        trial: Trial,
        originals: Drafts,
        other_targets: Collection[Target],
        unsafe: bool,
    ) -> None:
        self.splicer = Splicer(trial.drafts, originals)
        self.declined: list[Declined] = []
        self._rehearser, self._trial = rehearser, trial
        judged = {result.name for result in trial.report.results}
        self._other_targets = [
            one for one in (*rehearser.job.targets, *other_targets) if one.name not in judged
        ]
        found: dict[Splices, Candidate] = {}
        targets = {target.name: target for target in rehearser.job.targets}
        for result in trial.report.results:
            for proposal in self._proposals(targets[result.name], result):
                try:
                    splices, plan = self._spliced(targets[result.name], proposal)
                except DeclinedError as error:
                    self.declined.append(Declined(proposal, str(error)))
                    continue
                if proposal.caution and not unsafe:
                    self.declined.append(Declined(proposal, f"it needs --unsafe: {proposal.caution}"))
                else:
                    found.setdefault(splices, Candidate(splices)).plans.append(plan)
        # A new patch is made against the text as it is, so it waits for the other edits.
        self.found = sorted(found.values(), key=lambda candidate: bool(candidate.new_files))

    def _proposals(self, target: Target, result: TargetResult) -> Iterator[Proposal]:
        read_trees = partial(self._rehearser.kustomizations, target, self._trial.drafts)
        memo: dict[object, Any] = {}
        proposals = [
            proposal
            for finding in result.findings
            if finding.rule in FIXES
            for proposal in FIXES[finding.rule](
                Case(finding, result.rehearsal, target.input, result.findings, read_trees, memo)
            )
        ]
        # A finding about many objects is split by its fix, and one of those may be ignored.
        reported = set(result.findings)
        split = [proposal.finding for proposal in proposals if proposal.finding not in reported]
        silencer = Silencer(self._rehearser.policy, self._rehearser.rules)
        kept, _ = silencer.sift(split, result.name, inline_ignores(result.rehearsal) if split else [])
        objects = {(finding.rule, finding.object) for finding in kept}
        return (
            p for p in proposals if p.finding in reported or (p.finding.rule, p.finding.object) in objects
        )

    def _spliced(self, target: Target, proposal: Proposal) -> tuple[Splices, EditPlan]:
        for manifest in proposal.edits:
            if manifest.origin.template or target.input.chart:
                raise DeclinedError(_line_to_change(manifest, proposal, bool(target.input.chart)))
        if proposal.obstacle:
            raise DeclinedError(proposal.obstacle)
        splices, edits = self.splicer.splices_for(proposal.edits, partial(self._permit, target))
        files = {file for file, _ in splices}
        if proposal.kustomization:
            self._permit_new(target, proposal.kustomization)
            files.update(proposal.kustomization.files)
        return splices, EditPlan(target, proposal, edits, files)

    def _permit(self, target: Target, file: str) -> None:
        input_files = self._rehearser.input_files(target.input, target.apply)
        if input_files.is_streamed:
            raise DeclinedError("the input comes through a pipe; change what it is made from")
        if not input_files.owns(file):
            raise DeclinedError(f"{file} is a link, or lies outside the input's own files")
        if not os.access(file, os.W_OK):
            raise DeclinedError(f"{file} is read-only")
        for other in self._other_targets:
            try:
                read = self._rehearser.input_files(other.input, other.apply).real_paths
            except CannotRunError as error:
                raise DeclinedError(f"the target {other.name} may read {file} too: {error}") from None
            if Path(file).resolve() in read:
                raise DeclinedError(
                    f"the target {other.name} reads {file} too, and is not checked in this run"
                )

    def _permit_new(self, target: Target, added: NewKustomization) -> None:
        if not self._rehearser.input_files(target.input, target.apply).may_add_to(Path(added.folder)):
            raise DeclinedError("the files have no folder in common to put a kustomization in")
        taken = [path for path in added.files if os.path.lexists(path) or path in self._trial.drafts]
        if existing := kustomization_in(added.folder) or next(iter(taken), None):
            raise DeclinedError(f"{os.path.relpath(existing)} exists already")


def _line_to_change(manifest: Manifest, proposal: Proposal, is_chart: bool) -> str:
    """For an object that a chart rendered."""
    places = proposal.finding.locations or [manifest.origin.locate(())]
    # Without a chart, the places are in text that was rendered earlier.
    in_files = [one for one in places if is_chart and not is_in_packaged_chart(one)]
    if not in_files:
        return rendered_from(manifest.origin.template or manifest.origin.file)
    first, *related = map(described, in_files)
    return f"it is rendered; change {first}" + "".join(f"; see also {place}" for place in related[:2])
