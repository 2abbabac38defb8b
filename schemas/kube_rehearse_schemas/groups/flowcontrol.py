"""Priority and fairness."""

from kube_rehearse_schemas.groups import Defaults

_SHARES = 30

DEFAULTS: Defaults = {
    "LimitedPriorityLevelConfiguration": {
        "nominalConcurrencyShares": _SHARES,
        "assuredConcurrencyShares": _SHARES,
        "lendablePercent": 0,
    },
    "ExemptPriorityLevelConfiguration": {"nominalConcurrencyShares": 0, "lendablePercent": 0},
    "FlowSchemaSpec": {"matchingPrecedence": 1000},
    "QueuingConfiguration": {"handSize": 8, "queues": 64, "queueLengthLimit": 50},
}
