"""`kubectl apply`, client side."""

from functools import partial

from kube_rehearse.appliers.common.client_side import apply_client_side, body_to_create
from kube_rehearse.appliers.common.kubectl_input import check_flags, send_input
from kube_rehearse.appliers.common.recreate import recreate
from kube_rehearse.appliers.common.replay import Applier, Replay, Write
from kube_rehearse.model.refusals import Cause
from kube_rehearse.server.context import Outcome


def _replay(replay: Replay) -> None:
    options = replay.options
    check_flags(options, server_side=False)
    send = apply_client_side if options.overwrite else partial(apply_client_side, overwrite=False)
    for write, outcome in send_input(replay, send):
        # --force acts on the server's answers, and not on what kubectl refuses by itself.
        if options.force and not any(refusal.cause is Cause.EDITED_SINCE for refusal in outcome.refusals):
            _force(replay, write, outcome)
        else:
            replay.record(write, outcome)


def _force(replay: Replay, write: Write, outcome: Outcome) -> None:
    server, request = replay.server, write.request

    def create() -> Outcome:
        return server.create(request, body_to_create(request.manifest))

    outcome, grounds = recreate(server, request, outcome, create, restore=True)
    replay.record(write, outcome, recreated_after=grounds)


APPLIER = Applier(_replay)
