"""Writing the release's own objects, and deleting those that it has dropped."""

from kube_rehearse.appliers.common.replay import Write
from kube_rehearse.appliers.helm import writes
from kube_rehearse.appliers.helm.checks import Checked
from kube_rehearse.appliers.helm.run import RECORDS_NOT_KNOWN, Run
from kube_rehearse.model.helm import PRUNE_STAGE, RESOURCE_POLICY
from kube_rehearse.model.objects import ObjectId, annotations_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig_text
from kube_rehearse.server.catalog import FIRST_INSTALL
from kube_rehearse.server.context import Outcome


def write_objects(run: Run, checked: Checked) -> None:
    if run.upgrading or checked.adopted:
        _check_flags(run)
        steps = [_create_or_update(run, write, checked) for write in checked.writes]
    else:
        steps = [run.record(write, _create(run, write)) for write in checked.writes]
    for step in steps:
        run.stop_if_refused(step)
    _prune(run, checked)


def _check_flags(run: Run) -> None:
    options = run.options
    if run.major == 4 and options.force and run.server_side:
        flag, method = "--force-replace", "server-side"
    elif run.major == 4 and options.force_conflicts and not run.server_side:
        flag, method = "--force-conflicts", "client-side"
    else:
        return
    message = f"release {run.release} is applied {method}, where Helm 4 refuses {flag}"
    refusal = Refusal(Reason.RELEASE_BLOCKED, (), message, party=str(run.release), hint=flag)
    run.refuse(refusal if run.records_known else refusal.only_if(RECORDS_NOT_KNOWN), f"it refuses {flag}")


def _create(run: Run, write: Write) -> Outcome:
    outcome = writes.create(run, write.request)
    if not run.records_known and any(r.reason is Reason.ALREADY_EXISTS for r in outcome.refusals):
        refusals = tuple(refusal.only_if(FIRST_INSTALL) for refusal in outcome.refusals)
        return outcome._replace(action=Action.UNKNOWN, refusals=refusals, why=FIRST_INSTALL)
    return outcome


def _create_or_update(run: Run, write: Write, checked: Checked) -> Step:
    """Helm goes on after a refused patch, and stops at any other failure."""
    request = write.request
    live = run.server.get(request.resource, request.id)
    original = checked.stored.get(request.id) or checked.adopted.get(request.id)
    if isinstance(live, Outcome):
        outcome = live._replace(refusals=()) if write.manifest in run.objections else live
    elif live is None:
        outcome = writes.create(run, request, force_conflicts=run.options.force_conflicts)
    elif not run.records_known:
        return run.record(write, writes.update(run, request, live, None))
    elif original is None and run.major == 3 and not run.server.accepts_all:
        message = "was created earlier in this run, and Helm 3 has no earlier manifest to patch it from"
        outcome = Outcome(Action.REJECT, live, None, (Refusal(Reason.DUPLICATE, (), message),))
    else:
        request.previous = checked.stored.get(request.id)
        return run.record(write, writes.update(run, request, live, original or live))
    step = run.record(write, outcome)
    run.stop_if_refused(step)
    return step


def _prune(run: Run, checked: Checked) -> None:
    wanted = {write.request.id for write in checked.writes}
    steps = [
        run.add(_delete(run, object_id, dig_text(body, "apiVersion")))
        for object_id, body in checked.stored.items()
        if object_id not in wanted
        and object_id._replace(namespace=None) not in checked.unmapped
        and not run.server.state.lacks(object_id)
    ]
    for step in steps:
        if run.major == 4:
            run.stop_if_refused(step)
        else:  # Helm 3 logs a failed deletion and reports success.
            step.refusals = tuple(refusal._replace(force=Force.TOLERATED) for refusal in step.refusals)


def _delete(run: Run, object_id: ObjectId, api_version: str) -> Step:
    live = run.server.state.get(object_id)
    step = Step(object_id, api_version, Action.SKIP, before=live, stage=PRUNE_STAGE)
    if live is None:
        step.action, step.why = Action.UNKNOWN, "the release drops it, and the state does not show it"
    elif annotations_of(live).get(RESOURCE_POLICY) == "keep":
        step.stage, step.why = "", "the release drops it, but its helm.sh/resource-policy is keep"
    else:
        outcome = run.server.delete(object_id, api_version)
        step.action, step.refusals = outcome.action, outcome.refusals
        step.why = "the release no longer holds it"
    return step
