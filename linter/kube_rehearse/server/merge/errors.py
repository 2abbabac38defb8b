"""A merge that cannot be carried out."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal


class MergeError(Exception):
    def __init__(self, reason: Reason, message: str, path: FieldPath = (), *, only_if: str = "") -> None:
        super().__init__(message)
        refusal = Refusal(reason, path, message)
        self.refusal = refusal.only_if(only_if) if only_if else refusal

    def inside(self, *path: str | int) -> "MergeError":
        """The path is built on the way out, so that a merge that succeeds pays nothing for it."""
        self.refusal = self.refusal._replace(path=(*path, *self.refusal.path))
        return self
