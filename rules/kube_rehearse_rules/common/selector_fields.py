"""Tells a workload's selector from other immutable fields."""

from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.steps import Step

SELECTOR = ("spec", "selector")


def is_about_selector(step: Step, refusal: Refusal) -> bool:
    return step.id.group in ("apps", "batch") and refusal.path[:2] == SELECTOR
