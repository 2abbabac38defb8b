"""How Argo CD writes one object, as its sync options have it."""

from dataclasses import replace

from kube_rehearse.appliers.common.client_side import apply_client_side
from kube_rehearse.appliers.common.recreate import recreate
from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.common.server_side import apply_server_side
from kube_rehearse.appliers.gitops.argo.hooks import is_hook
from kube_rehearse.appliers.gitops.argo.settings import SYNC_OPTIONS, Settings, ignored_fields
from kube_rehearse.appliers.gitops.ignored import keep_live
from kube_rehearse.appliers.gitops.metadata import listed
from kube_rehearse.model.appliers import ARGO_CD
from kube_rehearse.model.objects import CRD, NAMESPACE, RBAC_GROUP
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server import verdicts
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request

MANAGER = ARGO_CD.field_manager

Sent = tuple[Outcome, tuple[Refusal, ...]]
"""The outcome, and the step's `recreated_after`."""

_RBAC_V1 = f"{RBAC_GROUP}/v1"
_OUT_OF_SYNC_ONLY, _RESPECT_IGNORED = "ApplyOutOfSyncOnly=true", "RespectIgnoreDifferences=true"
_COMPARING = frozenset({_OUT_OF_SYNC_ONLY, _RESPECT_IGNORED})
_ALWAYS_RECREATED = Refusal(Reason.ALREADY_EXISTS, (), "has Replace=true and Force=true")
_NAMELESS = Refusal(
    Reason.SYNC_REFUSED,
    ("metadata", "generateName"),
    "cannot stand in for a name in an apply",
    hint="give it a name, or make it a hook, which is created anew on every sync",
)
_FORCE_WITH_SERVER_SIDE = Refusal(
    Reason.SYNC_REFUSED,
    ("metadata", "annotations", SYNC_OPTIONS),
    "combines Force with ServerSideApply, which kubectl's apply refuses",
    hint="drop Force=true, or give this object ServerSideApply=false; Force also counts on the live object",
)


def send(replay: Replay, settings: Settings, request: Request) -> Sent:
    server, own = replay.server, listed(request.manifest, SYNC_OPTIONS)
    options = settings.options.union(own)
    # Argo CD never asks the server for strict validation.
    request.validate = "ignore" if "Validate=false" in options else "warn"
    if not request.id.name:
        return _create_nameless(server, request, options), ()
    live = server.get(request.resource, request.id)
    if isinstance(live, Outcome):
        return live, ()
    if live is not None and settings.options & _COMPARING and not is_hook(request.manifest):
        compared = keep_live(request.manifest, live, ignored_fields(replay, settings, request.id, live))
        if _OUT_OF_SYNC_ONLY in settings.options and _is_in_sync(server, replace(request, manifest=compared)):
            return Outcome(Action.UNCHANGED, live, live), ()
        if _RESPECT_IGNORED in settings.options:
            request.manifest = compared
    # Force and Replace also count on the live object. As an option of the Application, Force is not read.
    own_or_live = own + listed(live, SYNC_OPTIONS)
    force = settings.force or "Force=true" in own_or_live
    if "Replace=true" in options or "Replace=true" in own_or_live:
        return _replace(server, request, live, force)
    if "ServerSideApply=true" in options and "ServerSideApply=false" not in own:
        if force:
            return verdicts.refused(live, None, [_FORCE_WITH_SERVER_SIDE]), ()
        migrates = not settings.has("ClientSideApplyMigration=false")
        absorb = (lambda manager: manager == settings.migrates_from) if migrates else None
        return apply_server_side(server, request, force=True, absorb=absorb), ()
    outcome = apply_client_side(server, request)
    if force or _rebinds(request, outcome):
        return recreate(server, request, outcome, lambda: apply_client_side(server, request), restore=force)
    return outcome, ()


def _create_nameless(server: ApiServer, request: Request, options: frozenset[str]) -> Outcome:
    """The server picks the name, so nothing later in the sync can refer to the object."""
    if "Replace=true" in options:
        return server.create(replace(request, dry_run=True), request.manifest)
    return verdicts.refused(None, None, [_NAMELESS])


def _is_in_sync(server: ApiServer, request: Request) -> bool:
    return apply_client_side(server, replace(request, dry_run=True)).action is Action.UNCHANGED


def _rebinds(request: Request, outcome: Outcome) -> bool:
    """`auth reconcile` goes first, and recreates a binding whose role has changed."""
    return request.resource.api_version == _RBAC_V1 and any(
        refusal.reason is Reason.IMMUTABLE and refusal.path[:1] == ("roleRef",)
        for refusal in outcome.refusals
    )


def _replace(server: ApiServer, request: Request, live: Json | None, force: bool) -> Sent:
    if live is None:
        return server.create(request, request.manifest), ()
    if not force or request.id.group_kind in (CRD, NAMESPACE):
        return server.replace(request, live, request.manifest), ()
    deletion = server.delete(request.id, request.resource.api_version)
    if deletion.action is Action.REJECT:
        return deletion, ()
    outcome = server.create(request, request.manifest)._replace(before=live)
    if outcome.action is Action.CREATE:
        outcome = outcome._replace(action=Action.UPDATE, restarts=request.id.group_kind in ROLLING_KINDS)
    return outcome, (_ALWAYS_RECREATED,)
