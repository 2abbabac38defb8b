"""Tells when a rehearsal compared nothing, and gives each omission a place in the user's files."""

from pathlib import Path

from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.model.display import count
from kube_rehearse.model.findings import Location
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Omission
from kube_rehearse.model.state import Basis
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.server.verdicts import why_not_known

_REMEDIES = {
    Basis.LIVE: "read as a user who may get these objects (deploy/reader.yaml has the rights), "
    "or compare with --snapshot or --base",
    Basis.SNAPSHOT: "take a snapshot that holds these objects. If this is a dump of all that exists, "
    "give --assume-complete",
}


def unread_objects(rehearsal: Rehearsal) -> list[Omission]:
    """One omission, if the cluster or snapshot says nothing of any object of the input."""
    state = rehearsal.before
    if state.basis not in _REMEDIES:
        return []
    # A refusal by the client, as of an unknown kind, needs no reading.
    wanted = [step.id for step in rehearsal.steps if step.manifest and step.after is not None]
    if not wanted or any(state.get(one) is not None or state.covers(one) for one in wanted):
        return []
    cause = (
        f"nothing was compared, as {state.label} shows none of the input's "
        f"{count(len(wanted), 'object')}: {why_not_known(state, wanted[0])}"
    )
    return [Omission(cause, _REMEDIES[state.basis])]


def input_location(options: InputOptions) -> Location | None:
    """The file that stands for a whole chart or kustomization."""
    chart = (str(Path(options.chart, "Chart.yaml")), options.chart) if options.chart else ()
    files = (*chart, options.kustomize and kustomization_in(options.kustomize))
    return next((Location(file) for file in files if file and Path(file).is_file()), None)


def place_omissions(rehearsal: Rehearsal, location: Location | None) -> None:
    """Those without a place of their own get this one, or else that of the input's first object."""
    if all(one.location for one in rehearsal.omissions):
        return
    if location is None and rehearsal.input.manifests:
        location = rehearsal.input.manifests[0].origin.locate(("kind",))
    rehearsal.omissions = [one._replace(location=one.location or location) for one in rehearsal.omissions]
