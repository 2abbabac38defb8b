"""Hooks: objects that Helm creates one by one around the release's own, and never patches."""

from dataclasses import replace

from kube_rehearse.appliers.common.replay import Write
from kube_rehearse.appliers.helm import writes
from kube_rehearse.appliers.helm.run import Run
from kube_rehearse.model.helm import HOOK, HOOK_DELETE_POLICY, listed_in
from kube_rehearse.model.objects import CRD, ObjectId, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import ROLLING_KINDS, template_of
from kube_rehearse.server.context import Outcome
from kube_rehearse_schemas.helm import HOOK_EVENTS

_AWAITED_KINDS = ("Job", "Pod")


def run_hooks(run: Run, hooks: list[Manifest], when: str) -> None:
    """`when` is `pre` or `post`."""
    if run.options.no_hooks:
        return
    to_delete: list[tuple[Step, bool]] = []
    for hook, event in _due(run, hooks, when):
        step = _run_hook(run, hook, event)
        run.stop_if_refused(step)
        if hook.body["kind"] in _AWAITED_KINDS:
            run.wait_for([step])
        if "hook-succeeded" in _delete_policies(hook) and step.after is not None:
            to_delete.append((step, step.before is not None))
    for step, existed in reversed(to_delete):
        why = "its delete policy is hook-succeeded"
        if existed:
            _delete(run, step.id, step.api_version, step.hook, why)
        else:
            # It comes and goes within the run, so that nothing which existed is lost.
            run.server.delete(step.id, step.api_version)
            step.why = step.why or f"deleted again afterwards, as {why}"


def skip_idle_hooks(run: Run, hooks: list[Manifest]) -> None:
    """List the hooks of other events, unless the run writes an object of the same name."""
    if not hooks:
        return
    seen = {step.id for step in run.replay.steps if step.manifest}
    ran = {step.manifest for step in run.replay.steps}
    for hook in hooks:
        if hook in ran:
            continue
        mapped = run.map(hook)
        object_id = mapped.request.id if isinstance(mapped, Write) else mapped.id
        if object_id not in seen:
            seen.add(object_id)
            events = listed_in(hook.body, HOOK)
            unknown = [event for event in events if event not in HOOK_EVENTS]
            why = f"Helm drops a hook for {unknown[0]!r}" if unknown else "this run has no such event"
            why = "hooks are turned off" if run.options.no_hooks else why
            run.add(
                Step(object_id, hook.body["apiVersion"], Action.SKIP, hook, why=why, hook=",".join(events))
            )


def _due(run: Run, hooks: list[Manifest], when: str) -> list[tuple[Manifest, str]]:
    def of_event(event: str) -> list[tuple[Manifest, str]]:
        listed = ((hook, listed_in(hook.body, HOOK)) for hook in hooks)
        return [(hook, event) for hook, events in listed if event in events and set(events) <= HOOK_EVENTS]

    if run.upgrading:
        return of_event(f"{when}-{run.operation}")
    due = of_event(f"{when}-install")
    if not run.records_known:  # It may as well be an upgrade, so those hooks are checked too.
        names = {id_of(hook.body) for hook, _ in due}
        due += [item for item in of_event(f"{when}-upgrade") if id_of(item[0].body) not in names]
    return due


def _delete_policies(hook: Manifest) -> list[str]:
    if hook.body["kind"] == CRD[1]:
        return []
    return listed_in(hook.body, HOOK_DELETE_POLICY) or ["before-hook-creation"]


def _run_hook(run: Run, hook: Manifest, event: str) -> Step:
    run.server.wait_for_crds()  # Helm maps each hook's kind afresh.
    write = run.map(hook)
    if isinstance(write, Step):
        write.hook = event
        return run.add(write)
    request = write.request
    replaces = "before-hook-creation" in _delete_policies(hook)
    if not request.id.name:
        return run.record(write, _create_unnamed(run, write, replaces), hook=event)
    old = run.server.state.get(request.id)
    if replaces and old is not None:
        why = "its delete policy is before-hook-creation"
        run.stop_if_refused(_delete(run, request.id, request.resource.api_version, event, why))
    outcome = writes.create(run, request)
    if old and outcome.action is Action.CREATE and request.id.group_kind in ROLLING_KINDS:
        outcome = outcome._replace(restarts=template_of(old) != template_of(outcome.after))
    if (
        outcome.action is Action.REJECT
        and outcome.before is not None
        and run.server.state.basis is Basis.BASE
    ):
        outcome = _if_still_there(outcome)
    return run.record(write, outcome, hook=event)


def _create_unnamed(run: Run, write: Write, replaces: bool) -> Outcome:
    if replaces or run.server_side:
        need = "to delete the last hook" if replaces else "for a server-side apply"
        refusal = Refusal(Reason.REQUIRED, ("metadata", "name"), f"is required {need}")
        return Outcome(Action.REJECT, refusals=(refusal,))
    return writes.create(run, replace(write.request, dry_run=True))


def _if_still_there(outcome: Outcome) -> Outcome:
    caveat = "the hook's object from the last run may be gone"
    refusals = tuple(refusal.only_if(caveat) for refusal in outcome.refusals)
    return outcome._replace(action=Action.UNKNOWN, refusals=refusals, why=caveat)


def _delete(run: Run, object_id: ObjectId, api_version: str, event: str, why: str) -> Step:
    action, before, _, refusals, *_ = run.server.delete(object_id, api_version)
    return run.add(Step(object_id, api_version, action, None, before, None, refusals, why=why, hook=event))
