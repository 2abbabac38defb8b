"""`kubectl rehearse rules`"""

from kube_rehearse.cli.options import RULES_FLAG, Given, takes
from kube_rehearse.engine.plugins import all_rules


@takes(RULES_FLAG)
def rules(given: Given) -> None:
    """List the rules."""
    found = all_rules(given.values.get("rule_paths", ()))
    width = max(map(len, found))
    for rule in found.values():
        print(f"{rule.id:{width}}  {rule.severity:7}  {rule.summary}")
