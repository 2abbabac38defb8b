"""Rehearses a job again and again as its files are edited, against states that are read once."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.engine.findings import find
from kube_rehearse.engine.inputs import load_input
from kube_rehearse.engine.job import Job
from kube_rehearse.engine.run import Readers, run
from kube_rehearse.engine.states import StateSource, open_state
from kube_rehearse.fixing.copies import Copy, Drafts
from kube_rehearse.fixing.input_files import InputFiles
from kube_rehearse.manifests.kustomize.tree import Layer
from kube_rehearse.model.findings import Finding, Severity
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.policy import Policy
from kube_rehearse.model.report import Report
from kube_rehearse.model.rules import Rule
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions, Target
from kube_rehearse.model.values import Json

Subject = ObjectId | str
"""The object that a finding is about, or else its message."""


class FindingKey(NamedTuple):
    """What identifies a finding wherever its lines move."""

    target: str | None
    rule: str
    subject: Subject
    field: str | None


def key_of(target: str | None, finding: Finding) -> FindingKey:
    return FindingKey(
        target, finding.rule, finding.object or re.sub(r":\d+", "", finding.message), finding.field
    )


@dataclass(eq=False)
class Trial:
    """The job with some edits made."""

    drafts: Drafts
    report: Report

    @cached_property
    def _findings(self) -> list[tuple[FindingKey, Finding]]:
        """Silenced ones too: an error that is ignored still fails the apply."""
        found = []
        for result in self.report.results:
            unsilenced, _ = find(result.rehearsal, self.report.rules.values())
            known = set(unsilenced)
            regraded = [one for one in result.findings if one.severity is Severity.ERROR and one not in known]
            found += [(key_of(result.name, finding), finding) for finding in (*unsilenced, *regraded)]
        return found

    @cached_property
    def keys(self) -> Counter[FindingKey]:
        return Counter(key for key, _ in self._findings)

    def errors_beyond(self, earlier: "Trial") -> dict[FindingKey, Finding]:
        known = {key for key, finding in earlier._findings if finding.severity is Severity.ERROR}
        return {m: one for m, one in self._findings if one.severity is Severity.ERROR and m not in known}


class Rehearser:
    def __init__(self, job: Job, rules: dict[str, Rule], policy: Policy, scratch: Path) -> None:
        self.job, self.rules, self.policy = job, rules, policy
        self._copy = Copy(scratch)
        self._states: dict[Target, StateSource] = {}
        self._inputs: dict[tuple[InputOptions, ApplyOptions], Input] = {}
        self._input_files: dict[tuple[InputOptions, str], InputFiles] = {}

    def rehearse(self, drafts: Drafts, instead: dict[InputOptions, InputOptions] | None = None) -> Trial:
        """`instead` has the same files read in another way."""
        readers = Readers(self._open_state, partial(self._load, drafts, instead or {}))
        job = self.job
        return Trial(
            drafts, run(job.targets, self.rules, self.policy, unreported=job.unreported, readers=readers)
        )

    def input_files(self, options: InputOptions, apply: ApplyOptions) -> InputFiles:
        key = options, apply.profile.dialect
        if key not in self._input_files:
            self._input_files[key] = InputFiles(*key)
        return self._input_files[key]

    def kustomizations(self, target: Target, drafts: Drafts) -> list[Layer]:
        return self._copy.kustomizations(self.input_files(target.input, target.apply), drafts)

    def _open_state(self, target: Target, application: Json | None) -> StateSource:
        if target not in self._states:
            source = open_state(target, application)
            self._states[target] = source._replace(
                complete_for=source.complete_for and _once(source.complete_for)
            )
        return self._states[target]

    def _load(
        self,
        drafts: Drafts,
        instead: dict[InputOptions, InputOptions],
        options: InputOptions,
        apply: ApplyOptions,
        application: Json | None,
        cluster: ClusterState,
    ) -> Input:
        load = partial(load_input, apply=apply, application=application, cluster=cluster)
        if drafts and not (input_files := self.input_files(options, apply)).real_paths.isdisjoint(drafts):
            return self._copy.read(instead.get(options, options), input_files, drafts, load)
        if (options, apply) not in self._inputs:
            self._inputs[options, apply] = load(options)
        return self._inputs[options, apply]


def _once(read: Callable[[list[Json]], ClusterState]) -> Callable[[list[Json]], ClusterState]:
    """The cluster is read again only for an object that is new, as one with a renamed API is."""
    asked: set[tuple[str, ObjectId]] = set()
    states: list[ClusterState] = []

    def read_if_needed(bodies: list[Json]) -> ClusterState:
        wanted = {(body["apiVersion"], id_of(body)) for body in bodies}
        if not states or not wanted <= asked:
            states[:] = [read(bodies)]
            asked.clear()
            asked.update(wanted)
        return states[0]

    return read_if_needed
