from collections.abc import Iterator

from kube_rehearse.controllers.endpoints import EndpointChecker, Unserved
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.selectors import format_selector
from kube_rehearse.model.values import dig
from kube_rehearse.model.workloads import TEMPLATE

EXPLANATION = """
After this apply, the selector of a Service matches no pod template in its namespace, or its `targetPort` is a
name that none of the selected templates gives to a port. The server accepts both. The Service then has no
endpoints, and its traffic stops as the old pods are replaced.

Only what this apply brings about is reported: a new or changed Service, or a workload that loses the label or
the port name, or is deleted. The Service may be in the input or only in the cluster.

The finding is a note where the pods may come from somewhere else: an operator, a workload with the right to
create or label pods, static pods in `kube-system`, or workloads that the state does not show.
"""


@rule("service-without-pods", Severity.WARNING, "A Service will have no pods behind it.", EXPLANATION)
def service_without_pods(rehearsal: Rehearsal) -> Iterator[Problem]:
    for found in EndpointChecker(rehearsal).unserved():
        message, remedy, path = (
            _no_match(found) if found.port is None else _no_port(found, found.port, rehearsal)
        )
        steps = rehearsal.steps_by_object
        spots = [Spot(step, path, "looks for pods here") for step in steps.get(found.service, [])[-1:]]
        if found.nearest:
            place = (
                (*TEMPLATE, "metadata", "labels") if found.port is None else (*TEMPLATE, "spec", "containers")
            )
            spots += [
                Spot(step, place, "the nearest pods") for step in steps.get(found.nearest.owner, [])[-1:]
            ]
        details = (("not certain", found.doubt),) if found.doubt else ()
        severity = Severity.NOTE if found.doubt else None
        yield Problem(message, remedy, tuple(spots), severity, details, object=found.service)


def _no_match(found: Unserved) -> tuple[str, str, FieldPath]:
    message = (
        f"{found.service} selects {format_selector({'matchLabels': found.selector})}, which no pod will have"
    )
    if found.nearest is None:
        return (
            message,
            "correct the selector or add the workload; or remove the Service too",
            ("spec", "selector"),
        )
    labels, wrong = found.nearest.labels, found.nearest.lacks(found.selector)
    has = some(f"{key}={labels[key]}" if key in labels else f"no label {key}" for key in wrong)
    remedy = f"make the selector and the pod template agree; {found.nearest.owner} has {has}"
    return message, remedy, ("spec", "selector", wrong[0])


def _no_port(found: Unserved, port: int, rehearsal: Rehearsal) -> tuple[str, str, FieldPath]:
    path = ("spec", "ports", port, "targetPort")
    name = dig(rehearsal.final.get(found.service), *path)
    remedy = "give the container port that name, or target it by its number"
    if found.nearest:
        remedy += f"; {found.nearest.owner} names {some(found.nearest.port_names) or 'no port'}"
    return f"{found.service} targets a port named {name}, which none of its pods will have", remedy, path
