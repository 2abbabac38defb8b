"""What is said of an application that does not render."""

from kube_rehearse.following.graph import Node
from kube_rehearse.following.rendering import Rendered
from kube_rehearse.manifests.charts.errors import ChartRenderError
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.sources import Input, Omission, ReadProblem
from kube_rehearse.remote.errors import UnavailableError

_SEE_FOR_YOURSELF = "render it yourself, and rehearse the result with -f"


def not_rendered(node: Node, error: CannotRunError, was: Rendered | None) -> Input:
    """A chart that failed in the same way before is deployed all the same, so the fault may be ours."""
    if isinstance(error, ChartRenderError) and not (
        isinstance(was, ChartRenderError) and was.said == error.said
    ):
        message = f"the chart of {node.key.id} fails with its values: {error.said}"
        remedy = "give the values that this version of the chart asks for, or keep the version that renders"
        place = node.manifest.origin.locate(("metadata", "name"))
        return Input(problems=[ReadProblem("chart-render", Severity.ERROR, message, remedy, place)])
    cause, remedy = _explained(error)
    return Input(omissions=[Omission(f"{node.key.id} was not rehearsed: {cause}", remedy)])


def old_not_rendered(application: ObjectId, was: Rendered, *, is_deleted: bool = False) -> Omission:
    if isinstance(was, Input):
        assert was.first_error is not None
        cause, remedy = was.first_error.message, "compare with a revision that renders, or with the cluster"
    else:
        cause, remedy = _explained(was)
    if is_deleted:
        return Omission(f"{application} is deleted, and what goes with it is not known: {cause}", remedy)
    return Omission(f"{application} was not compared, as its old revision does not render: {cause}", remedy)


def _explained(error: CannotRunError) -> tuple[str, str]:
    return (
        (error.cause, error.remedy)
        if isinstance(error, UnavailableError)
        else (str(error), _SEE_FOR_YOURSELF)
    )
