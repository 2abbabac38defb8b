"""Sends the model the write that the real server answered, and compares."""

import re
import traceback
from typing import NamedTuple

from kube_rehearse.appliers.common.client_side import apply_client_side
from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of, id_of
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import dig, holds_unknown, without
from kube_rehearse.model.workloads import ROLLING_KINDS, template_of
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from tests.conformance.real import CLIENT_SIDE_MANAGER, KUBECTL, MANAGERS, PATCH, SERVER_SIDE, Answer

BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp")


class Judgement(NamedTuple):
    answer: Answer
    real: str
    model: str
    detail: str
    """The model's reason, or where its stored object differs."""

    @property
    def agrees(self):
        return self.real == self.model

    @property
    def is_false_error(self):
        return self.model == Action.REJECT and not self.agrees

    @property
    def group(self):
        """Disagreements with the same group likely have the same cause."""
        cause = self.detail
        if self.real == Action.REJECT:
            cause = re.sub(r'^.*? is invalid: \[?|"[^"]*"|\{.*\}|-?\d+', "", self.answer.message)
        return self.real, self.model, re.sub(r"\[\d*\]|spec\.(jobTemplate|template)\.", "", cause)[:110]


def content(body):
    """What counts as a change. Status is left out, as the server's own controllers write it meanwhile."""
    metadata = without(body["metadata"], *BOOKKEEPING, "annotations")
    metadata["annotations"] = without(annotations_of(body), LAST_APPLIED)
    return {**without(body, "status"), "metadata": metadata}


def real_verdict(answer):
    live, stored = answer.live, answer.stored
    if stored is None:
        return Action.REJECT
    if live is None:
        return Action.CREATE
    if id_of(live).group_kind in ROLLING_KINDS and template_of(live) != template_of(stored):
        return "restart"
    return Action.UNCHANGED if content(live) == content(stored) else Action.UPDATE


def judge(answer, surroundings, version):
    real = real_verdict(answer)
    try:
        outcome = _rehearse(answer, surroundings, version)
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        return Judgement(answer, real, "crash", f"{error!r} in {where.name}, {where.filename}:{where.lineno}")
    model = "restart" if outcome.restarts else outcome.action
    if model == Action.REJECT:
        refusal = outcome.refusals[0]
        detail = f"{format_path(refusal.path)} {refusal.message}" if real != model else ""
    else:
        detail = outcome.why or _first_difference(answer.stored, outcome.after)
    return Judgement(answer, real, model, detail)


def _rehearse(answer, surroundings, version):
    state = ClusterState(Basis.SNAPSHOT, complete=True, version=version)
    for body in filter(None, (*surroundings, answer.live)):
        state.put(id_of(body), body)
    server, manifest = ApiServer(state), answer.manifest
    resource = server.catalog.map(manifest["apiVersion"], manifest["kind"]).resource
    request = Request(resource, id_of(manifest), manifest, MANAGERS.get(answer.method, CLIENT_SIDE_MANAGER))
    if answer.method == SERVER_SIDE:
        return server.apply(request, answer.live)
    if answer.method == PATCH:
        return server.patch(request, answer.live, answer.patch)
    if answer.method == KUBECTL:
        return apply_client_side(server, request)
    return server.create(request, manifest)


def _first_difference(real, model):
    if real is None or model is None:
        return ""
    for change in changes(_without_nulls(content(real)), _without_nulls(content(model))):
        if not holds_unknown(dig(model, *change.path)) and not holds_unknown(change.new):
            return f"{format_path(change.path)} is stored as {change.old!r}, not {change.new!r}"
    return ""


def _without_nulls(value):
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
