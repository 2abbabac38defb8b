"""The Python API. These names keep working from release to release; all other modules are internal."""

from collections.abc import Sequence
from typing import Any

from kube_rehearse.config.file import read_config
from kube_rehearse.config.settings import field_of
from kube_rehearse.engine.job import job_of, policy_of
from kube_rehearse.engine.plugins import all_rules
from kube_rehearse.engine.run import run_job
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Rule, Spot, rule
from kube_rehearse.model.values import Json
from kube_rehearse.reports.json import as_json

__all__ = ["CannotRunError", "Problem", "Rehearsal", "Severity", "Spot", "rehearse", "rule"]


def rehearse(
    *, config: str | None = None, targets: Sequence[str] = (), rules: Sequence[Rule] = (), **settings: Any
) -> Json:
    """Rehearse an apply, or a config file's targets, and return the report that `-o json` prints.

    The settings are a target's keys, with underscores: `rehearse(files=["deploy"], base="main")`.
    """
    configured = read_config(config)
    job = job_of(
        configured, {field_of(key): value for key, value in settings.items()}, targets, may_follow=True
    )
    every_rule = all_rules(given=rules)
    policy = policy_of(configured, job, every_rule, configured.baseline)
    return as_json(run_job(job, every_rule, policy))
