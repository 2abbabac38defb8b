"""Why something that lives outside the repository cannot be had."""

from kube_rehearse.model.errors import CannotRunError


class UnavailableError(CannotRunError):
    """Something that a render needs is not at hand. This says nothing against the manifests."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}"
