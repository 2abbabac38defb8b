"""`kubectl rehearse rules`"""

from kube_rehearse.engine.registry import builtin_rules


def rules() -> None:
    """List the rules."""
    found = builtin_rules()
    width = max(map(len, found))
    for rule in found.values():
        print(f"{rule.id:{width}}  {rule.severity:7}  {rule.summary}")
