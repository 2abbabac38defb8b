"""Values in words. Every value that a report shows passes through here, so that no Secret's does."""

import json
import re
from collections.abc import Iterable
from typing import Any

from kube_rehearse.model.objects import LAST_APPLIED, SECRET, ObjectId
from kube_rehearse.model.paths import FieldPath

PUBLIC_SECRET_FIELDS = ("type", "immutable", "apiVersion", "kind")
PUBLIC_SECRET_ANNOTATION = re.compile(
    r"(meta\.)?helm\.sh/|argocd\.argoproj\.io/|kubernetes\.io/service-account\."
    r"|kustomize\.toolkit\.fluxcd\.io/(prune|force|ssa|reconcile|substitute)$"
)
"""Other tools copy a Secret, or a hash of it, into annotations of their own."""

_LONGEST_VALUE = 120


def is_secret_field(object_id: ObjectId, path: FieldPath) -> bool:
    """Anything in a Secret may be its value, a misspelt `data` too, except the fields known not to be."""
    if object_id.group_kind != SECRET:
        return False
    if path[:2] == ("metadata", "annotations"):
        return len(path) == 2 or not PUBLIC_SECRET_ANNOTATION.match(str(path[2]))
    if path[:1] == ("metadata",):
        return len(path) == 1 or LAST_APPLIED in path
    return not path or path[0] not in PUBLIC_SECRET_FIELDS


def show(object_id: ObjectId, path: FieldPath, value: Any) -> str:
    if value is None:
        return "(not set)"
    if is_secret_field(object_id, path):
        return "(hidden)"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few, and how many more there are."""
    every = list(items)
    return ", ".join(map(str, every[:most])) + (f" and {len(every) - most} more" if len(every) > most else "")
