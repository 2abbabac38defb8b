"""One validation of one object: what the checks know, and what they found."""

from collections.abc import Callable
from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.context import Context


class Review:
    __slots__ = ("context", "is_careful", "new", "old", "refusals", "version")

    def __init__(self, new: Json, old: Json | None, context: Context, *, is_careful: bool = True) -> None:
        self.is_careful = is_careful
        """Whether an unknown value stops only the rule that needs it, and not the whole review."""
        self.new, self.old, self.context = new, old, context
        self.version = context.version
        self.refusals: list[Refusal] = []

    def refuse(
        self, path: FieldPath, message: str, reason: Reason = Reason.INVALID, *, only_if: str = ""
    ) -> None:
        """Refuses the value at a path, unless it is unknown. `only_if` is what the refusal hangs on."""
        value = dig(self.new, *path)
        if not isinstance(value, Unknown):
            self.add(Refusal(reason, path, message, new=value), only_if)

    def require(self, path: FieldPath, condition: str = "") -> None:
        """`condition` says when. Without a field that only some values call for, the schema still fits."""
        self.add(Refusal(Reason.INVALID if condition else Reason.REQUIRED, path, condition or "is required"))

    def refuse_change(
        self, path: FieldPath, message: str = "cannot be changed", *, only_if: str = ""
    ) -> None:
        old, new = dig(self.old, *path), dig(self.new, *path)
        self.add(Refusal(Reason.IMMUTABLE, path, message, old, new), only_if)

    def add(self, refusal: Refusal, only_if: str = "") -> None:
        self.refusals.append(refusal.only_if(only_if) if only_if else refusal)

    def from_base(self, caveat: str) -> str:
        """An `only_if` that holds when the old object comes from a base revision, and not a cluster."""
        return caveat if self.context.state.basis is Basis.BASE else ""


Check = Callable[[Any, FieldPath, Review], None]
"""Takes a value that is neither None nor Unknown, and its path."""

UpdateCheck = Callable[[Json, Json, Review], None]
"""Takes the new object and the old one."""
