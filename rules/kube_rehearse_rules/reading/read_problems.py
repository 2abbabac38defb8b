"""The reader words its own problems; each rule of this family passes on the ones with its id."""

from collections.abc import Iterator

from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem


def read_problems(rehearsal: Rehearsal, rule_id: str) -> Iterator[Problem]:
    for problem in rehearsal.input.problems:
        if problem.rule == rule_id:
            yield Problem(problem.message, problem.remedy, (problem.location,), problem.severity)
