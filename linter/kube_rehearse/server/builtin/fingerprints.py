"""Workloads repeat one another's probes, resources and the like, so each is decoded and checked once."""

import marshal
from typing import Any

from kube_rehearse.model.shortcuts import shortcut

MOST_REMEMBERED = 4096
_WITHOUT_REFERENCES = 2


@shortcut(gives_up=None)
def fingerprint(value: Any) -> bytes | None:
    """Equal only for values that are the same in every type and order. None if one holds an Unknown."""
    try:
        return marshal.dumps(value, _WITHOUT_REFERENCES)
    except ValueError:
        return None
