"""`kubectl rehearse explain`"""

from typing import Annotated

import typer

from kube_rehearse.cli.options import RULES_FLAG, Given, takes
from kube_rehearse.config.document import did_you_mean
from kube_rehearse.engine.plugins import all_rules
from kube_rehearse.model.errors import CannotRunError


@takes(RULES_FLAG)
def explain(given: Given, rule_id: Annotated[str, typer.Argument(metavar="RULE")]) -> None:
    """Say what a rule looks for, why it matters and what to do."""
    rules = all_rules(given.values.get("rule_paths", ()))
    if rule_id not in rules:
        advice = did_you_mean(rule_id, rules) or "; `kubectl rehearse rules` lists them"
        raise CannotRunError(f"there is no rule {rule_id!r}{advice}")
    rule = rules[rule_id]
    print(f"{rule.id} ({rule.severity}): {rule.summary}\n\n{rule.explanation}")
