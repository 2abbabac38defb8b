"""One object's server-side apply."""

from collections.abc import Callable
from dataclasses import replace

from kube_rehearse.model.refusals import Cause, Reason
from kube_rehearse.model.steps import Action
from kube_rehearse.server import verdicts
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request
from kube_rehearse.server.fields import ownership

_HANG_ON_WHAT_IS_REMOVED = (Reason.INVALID_AFTER_MERGE, Reason.SELECTOR_MISMATCH)


def apply_server_side(
    server: ApiServer,
    request: Request,
    *,
    force: bool,
    absorb: Callable[[str], bool] | None = None,
    absorb_applies: bool = False,
) -> Outcome:
    """`absorb` names the managers whose updates, and perhaps applies, the applier first makes its own."""
    if repeat := server.repeats(request, is_sent=True):
        return repeat
    live = server.get(request.resource, request.id)
    if isinstance(live, Outcome):
        return live
    target = live
    if live is not None and absorb is not None:
        target = ownership.absorb(live, absorb, request.manager, applies_too=absorb_applies)
    if request.validate != "strict":
        # The server cannot own a field that it does not know, whatever the client asks for.
        request = replace(request, validate="strict")
    outcome = server.apply(request, target, force=force)
    if outcome.action is Action.REJECT and ownership.owners_unseen(live, server.state):
        refusals = [
            refusal.only_if(ownership.OWNERS_UNSEEN)._replace(cause=Cause.OWNERS_UNSEEN)
            if refusal.reason in _HANG_ON_WHAT_IS_REMOVED
            else refusal
            for refusal in outcome.refusals
        ]
        outcome = verdicts.refused(live, outcome.after, refusals)
    return outcome if target is live else outcome._replace(before=live)
