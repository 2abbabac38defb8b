"""What is said of an application that does not render."""

from dataclasses import replace

from kube_rehearse.following.graph import Node
from kube_rehearse.following.likeness import are_alike
from kube_rehearse.following.rendering import Rendered
from kube_rehearse.following.trees import Tree
from kube_rehearse.manifests.charts.errors import ChartRenderError
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId, id_of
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
    return Input(omissions=[Omission(f"the {node.key.id.kind} was not rehearsed: {cause}", remedy)])


def old_not_rendered(
    application: ObjectId, was: Rendered, base: Tree | None, *, is_deleted: bool = False
) -> Omission:
    if isinstance(was, Input):
        assert was.first_error is not None
        cause, remedy = was.first_error.message, "compare with a revision that renders, or with the cluster"
    else:
        cause, remedy = _explained(was)
    if base and base.copy:  # the copy is gone by the time anyone reads the report
        cause = cause.replace(f"{base.top}/", "")
    if is_deleted:
        return Omission(f"{application} is deleted, and what goes with it is not known: {cause}", remedy)
    return Omission(f"{application} was not compared, as its old revision does not render: {cause}", remedy)


def lacking_in_base(application: ObjectId, was: Rendered | None, now: Input) -> list[Omission]:
    """Parts that only the old revision could not build, so that their objects seem to be new."""
    said = {*(one.cause for one in now.omissions), *now.unchecked}
    return [
        Omission(f"part of {application} was not compared with its old revision: {one.cause}", one.remedy)
        for one in (was.omissions if isinstance(was, Input) else ())
        if one.cause not in said
    ]


def without_old_omissions(old: Node, node: Node, was: Input, now: Input, base: Tree) -> Input:
    """A remote base that both revisions lack is a lesser gap, if only objects that were built changed."""
    built = {id_of(one.body)[1::2] for one in (*was.manifests, *now.manifests)}
    assert base.same_as is not None
    for file in base.changed.within(old.application.paths | node.application.paths):
        texts = (tree.text_of(file) for tree in (base, base.same_as))
        edited = {
            id_of(one.body)[1::2] for text in texts for one in read_text(text, file, "kubectl").manifests
        }
        if not edited or not edited <= built:
            return now
    if not are_alike([old.manifest], [node.manifest]):
        return now
    shared = {one.cause for one in was.omissions} & {one.cause for one in now.omissions}
    omissions = [one for one in now.omissions if one.cause not in shared]
    return replace(
        now, omissions=omissions, unchecked=now.unchecked | {cause: [] for cause in sorted(shared)}
    )


def _explained(error: CannotRunError) -> tuple[str, str]:
    return (
        (error.cause, error.remedy)
        if isinstance(error, UnavailableError)
        else (str(error), _SEE_FOR_YOURSELF)
    )
