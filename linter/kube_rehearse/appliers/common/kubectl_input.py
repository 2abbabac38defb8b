"""What both of kubectl's ways to apply do first: check the flags, then map and select the input."""

from collections.abc import Callable, Iterator

from kube_rehearse.appliers.common.label_query import parse_label_query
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
    refused = {
        "--force-conflicts only works with --server-side": options.force_conflicts and not server_side,
        "--force cannot be used with --server-side": options.force and server_side,
        "--all cannot be used with -l": options.prune_all and options.selector,
        "--force cannot be used with --prune": options.prune and options.force,
        "--prune needs -l or --all": options.prune and not (options.selector or options.prune_all),
        "--prune cannot be used with --server-side": options.prune and server_side,
    }
    for message, holds in refused.items():
        if holds:
            raise CannotRunError(f"kubectl would refuse these flags: {message}")


def send_input(replay: Replay, default_manager: str, send: Send) -> Iterator[tuple[Write, Outcome]]:
    """Send the objects, in order. Those that are not sent get their steps as their turn comes."""
    options = replay.options
    manager = options.field_manager or default_manager
    selector = parse_label_query(options.selector) if options.selector else None
    # Every kind is looked up first, so a CRD comes too late for its resources wherever it stands.
    mapped = [replay.map(manifest, manager, validate=options.validate) for manifest in replay.input.manifests]
    chosen = [
        isinstance(write, Step) or selector is None or selects(selector, labels_of(write.request.manifest))
        for write in mapped
    ]
    if mapped and not any(chosen) and not replay.server.accepts_all:
        raise CannotRunError(f"no object of the input matches -l {options.selector}, which kubectl refuses")
    for write, is_chosen in zip(mapped, chosen, strict=True):
        if isinstance(write, Step):
            replay.steps.append(write)
        elif refusal := _refusal_by_client(write, options.namespace, is_chosen):
            replay.record(write, Outcome(Action.REJECT, refusals=(refusal,)))
        elif is_chosen:
            yield write, send(replay.server, write.request)
        else:
            replay.record(write, Outcome(Action.SKIP, why=f"it does not match -l {options.selector}"))


def _refusal_by_client(write: Write, namespace: str | None, is_chosen: bool) -> Refusal | None:
    object_id = write.request.id
    if namespace and object_id.namespace not in (None, namespace):
        message = f"contradicts -n {namespace}"
        return Refusal(Reason.INVALID, ("metadata", "namespace"), message, new=object_id.namespace)
    if is_chosen and not object_id.name:
        message = "cannot stand in for a name in an apply; only `kubectl create` takes it"
        return Refusal(Reason.INVALID, ("metadata", "generateName"), message)
    return None
