"""What client-side and server-side `kubectl apply` share: the flags, the choice of objects, and pruning."""

from collections.abc import Callable, Iterator

from kube_rehearse.appliers.common.replay import Replay, Write
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import labels_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request

Send = Callable[[ApiServer, Request], Outcome]


def check_flags(options: ApplyOptions, *, server_side: bool) -> None:
    prunes_by_label = options.prune and not options.applyset
    refused = {
        "--force-conflicts only works with --server-side": options.force_conflicts and not server_side,
        "--force cannot be used with --server-side": options.force and server_side,
        "--all cannot be used with -l": options.prune_all and options.selector,
        "--force cannot be used with --prune": options.prune and options.force,
        "--prune needs -l or --all": prunes_by_label and not (options.selector or options.prune_all),
        "--prune cannot be used with --server-side": prunes_by_label and server_side,
        "--applyset needs --prune": options.applyset and not options.prune,
        "--applyset cannot be used with -l, --all or --prune-allowlist": options.applyset
        and (options.selector or options.prune_all or options.prune_allowlist),
    }
    for message, holds in refused.items():
        if holds:
            raise CannotRunError(f"kubectl would refuse these flags: {message}")


def send_input(replay: Replay, send: Send) -> Iterator[tuple[Write, Outcome]]:
    """Send the objects in order, for the caller to record, and then prune."""
    options = replay.options
    manager = options.field_manager or options.profile.field_manager
    applyset, prunable, selector = None, [], None
    if options.prune or options.selector:
        from kube_rehearse.appliers.common import kubectl_applyset, kubectl_prune, label_query

        applyset = kubectl_applyset.ApplySet(replay) if options.applyset else None
        prunable = kubectl_prune.prunable_resources(replay) if options.prune and not applyset else []
        selector = label_query.parse_label_query(options.selector) if options.selector else None
    # Every kind is looked up first, so a CRD comes too late for its resources wherever it stands.
    mapped = [
        replay.map(
            one, manager, body=applyset.labelled(one.body) if applyset else None, validate=options.validate
        )
        for one in replay.input.manifests
    ]
    chosen = [
        isinstance(write, Step) or selector is None or selects(selector, labels_of(write.request.manifest))
        for write in mapped
    ]
    if mapped and not any(chosen) and not replay.server.accepts_all:
        raise CannotRunError(f"no object of the input matches -l {options.selector}, which kubectl refuses")
    begins = not applyset or applyset.begin(write.request.id for write in mapped if isinstance(write, Write))
    for write, is_chosen in zip(mapped, chosen, strict=True):
        if isinstance(write, Step):
            replay.steps.append(write)
        elif refusal := _refusal_by_client(write, options.namespace, is_chosen):
            replay.record(write, Outcome(Action.REJECT, refusals=(refusal,)))
        elif not begins:
            replay.record(write, Outcome(Action.SKIP, why="kubectl cannot write the ApplySet's parent first"))
        elif is_chosen:
            yield write, send(replay.server, write.request)
        else:
            replay.record(write, Outcome(Action.SKIP, why=f"it does not match -l {options.selector}"))
    if applyset:
        applyset.prune()
    elif prunable:
        kubectl_prune.prune(replay, prunable)


def _refusal_by_client(write: Write, namespace: str | None, is_chosen: bool) -> Refusal | None:
    object_id = write.request.id
    if namespace and object_id.namespace not in (None, namespace):
        message = f"contradicts -n {namespace}"
        return Refusal(Reason.INVALID, ("metadata", "namespace"), message, new=object_id.namespace)
    if is_chosen and not object_id.name:
        message = "cannot stand in for a name in an apply; only `kubectl create` takes it"
        return Refusal(Reason.INVALID, ("metadata", "generateName"), message)
    return None
