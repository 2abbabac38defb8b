"""`kubectl rehearse explain`"""

from difflib import get_close_matches
from typing import Annotated

import typer

from kube_rehearse.engine.registry import builtin_rules
from kube_rehearse.model.errors import CannotRunError


def explain(rule_id: Annotated[str, typer.Argument(metavar="RULE")]) -> None:
    """Say what a rule looks for, why it matters and what to do."""
    rules = builtin_rules()
    if rule_id not in rules:
        close = get_close_matches(rule_id, rules, 1)
        advice = f"did you mean {close[0]}?" if close else "`kubectl rehearse rules` lists them"
        raise CannotRunError(f"there is no rule {rule_id!r}; {advice}")
    rule = rules[rule_id]
    print(f"{rule.id} ({rule.severity}): {rule.summary}\n\n{rule.explanation}")
