"""The server's verbs. Each merges the request with the live object in its own way, and `_write` then
decodes, admits, validates and stores the result.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.model.objects import CRD, ObjectId, Resource, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json
from kube_rehearse.server import kind_models, verdicts
from kube_rehearse.server.admission.chain import Admission
from kube_rehearse.server.admission.conversion import failed_read
from kube_rehearse.server.catalog import Catalog, add_to_discovery
from kube_rehearse.server.context import Context, Outcome, Request
from kube_rehearse.server.fields import ownership
from kube_rehearse.server.merge import json_merge, strategic
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse.server.merge.go_json import same
from kube_rehearse.server.rbac import User
from kube_rehearse_schemas.openapi import nearest_version


class Checkpoint(NamedTuple):
    state: ClusterState


class ApiServer:
    """Holds a copy of the state, and changes it as the real server would.

    `upcoming` is the whole input, so that a kind or Namespace that comes late differs from one that never
    comes. With `accepts_all`, nothing is refused: that builds the cluster which a base revision stands for.
    `track_fields` keeps managed fields on objects that have none yet.
    """

    def __init__(
        self,
        state: ClusterState,
        upcoming: Sequence[Json] = (),
        *,
        accepts_all: bool = False,
        track_fields: bool = False,
    ) -> None:
        self.state = state.copy()
        self.version = nearest_version(state.version)
        self.catalog = Catalog(self.state, upcoming)
        self.accepts_all = accepts_all
        self.unchecked: dict[str, list[ObjectId]] = defaultdict(list)
        self._initial = state
        self._track_fields = track_fields
        self._admission = Admission(state, self.state, upcoming)

    # Reads

    def get(self, resource: Resource, object_id: ObjectId) -> Json | Outcome | None:
        """The object in the resource's version; None if it is not in the state; an Outcome if unreadable."""
        stored = self.state.get(object_id)
        if self.state.failures and (
            failure := failed_read(self._context(resource, object_id), self._initial)
        ):
            return verdicts.refused(stored, None, [failure])
        if stored is None or (stored.get("apiVersion") == resource.api_version and resource.crd is None):
            return stored
        context = self._context(resource, object_id)
        if not self.accepts_all and (refusal := self._admission.refuse_read(stored, context)):
            return verdicts.refused(stored, None, [refusal])
        return kind_models.as_read(stored, context)

    def schema(self, resource: Resource) -> Json | None:
        return kind_models.merge_schema(self._current(resource), self.version)

    @shortcut(gives_up=None)
    def repeats(self, request: Request, *, is_sent: bool) -> Outcome | None:
        """The outcome, if the object was made from this very manifest of a base. It needs no merge then.

        If the request `is_sent` all the same, admission and validation must still have no objection.
        """
        applied = self.state.base_manifests.get(request.id)
        if applied is None or not same(applied, request.manifest) or not (live := self.state.get(request.id)):
            return None
        if is_sent and self._track_fields and not ownership.is_tracked(live):
            return None  # The server would start to track its fields.
        if is_sent:
            context = self._context(request.resource, request.id)
            attempt = self._admission.admit(request, ("patch",), live, live, context)
            model = kind_models.model_of(request.resource)
            if attempt.refusals or attempt.body != live or model.validate(live, live, context):
                return None
        return Outcome(Action.UNCHANGED, live, live)

    # Writes. `live` is what `get` returned.

    def create(self, request: Request, body: Json) -> Outcome:
        if (stored := self.state.get(request.id)) is not None:
            return verdicts.refused(stored, None, [Refusal(Reason.ALREADY_EXISTS, (), "already exists")])
        return self._write(request, ("create",), body, None)

    def replace(self, request: Request, live: Json, body: Json) -> Outcome:
        return self._write(request, ("update",), body, live)

    def patch(self, request: Request, live: Json, patch: Json) -> Outcome:
        """A strategic merge patch for a built-in kind, and a JSON merge patch for any other."""
        try:
            if request.resource.is_builtin:
                merged = strategic.apply_patch(live, patch, self.schema(request.resource) or {})
            else:
                merged = json_merge.apply_patch(live, patch)
        except MergeError as error:
            return verdicts.refused(live, None, [error.refusal])
        if request.resource.is_builtin and same(merged, live) and not self._may_intercept(request):
            return Outcome(Action.UNCHANGED, live, live)
        return self._write(request, ("patch",), merged, live)

    def apply(self, request: Request, live: Json | None, *, force: bool = False) -> Outcome:
        """Server-side apply of the request's manifest."""
        context, schema = self._context(request.resource, request.id), self.schema(request.resource)
        merged, refusals = ownership.apply(
            live, request.manifest, request.manager, schema, context, force=force
        )
        if merged is None:
            return verdicts.refused(live, None, verdicts.weigh_unknown_fields(refusals, "strict", context))
        verbs = ("patch", "create") if live is None else ("patch",)
        return self._write(request, verbs, merged, live, from_apply=refusals)

    def _write(
        self,
        request: Request,
        verbs: tuple[str, ...],
        merged: Json,
        old: Json | None,
        from_apply: list[Refusal] | None = None,
    ) -> Outcome:
        """`verbs` are what RBAC must allow. `from_apply` is None except after a server-side apply's merge."""
        context, model = self._context(request.resource, request.id), kind_models.model_of(request.resource)

        # Decode.
        new, old, stored, refusals = kind_models.decode(model, request, merged, old, context)
        if from_apply or refusals:
            refusals = verdicts.weigh_unknown_fields(
                [*(from_apply or ()), *refusals], request.validate, context
            )
        if from_apply is None and (self._track_fields or (old is not None and ownership.is_tracked(old))):
            new = ownership.record_update(old, new, request.manager, self.schema(request.resource), context)
        new = model.prepare(new, stored, context)

        # Admit and validate. The server stops at a value of the wrong type.
        doubt = ""
        if self.accepts_all:
            new = self._admission.fill_in(new, stored, context)
        elif not refusals or all(refusal.reason is not Reason.WRONG_TYPE for refusal in refusals):
            attempt = self._admission.admit(request, verbs, new, stored, context)
            new, doubt = attempt.body, attempt.doubt
            refusals += verdicts.validate(model, request, new, stored, context) + attempt.refusals
        if refusals and not self.accepts_all and verdicts.any_certain(refusals):
            return verdicts.refused(old, new, refusals)

        # Store.
        outcome = verdicts.accepted(context, old, kind_models.as_stored(new, context), refusals, doubt)
        if not request.dry_run:
            self.commit(request.id, outcome)
            if self.accepts_all and old is None and not refusals and kind_models.is_plain(request.resource):
                self.state.base_manifests.set(request.id, request.manifest)
        return outcome

    def commit(self, object_id: ObjectId, outcome: Outcome) -> None:
        """Store what a dry run showed."""
        if outcome.after is not None:
            self._store(object_id, outcome)

    def delete(self, object_id: ObjectId, api_version: str) -> Outcome:
        live = self.state.get(object_id)
        resource = self.catalog.map(api_version, object_id.kind).resource
        refusals = []
        if live is not None and resource is not None:
            refusals = self._admission.refuse_delete(live, self._context(resource, object_id))
        if verdicts.any_certain(refusals):
            return verdicts.refused(live, None, refusals)
        outcome = Outcome(Action.DELETE, live, None, tuple(refusals))
        self._store(object_id, outcome)
        return outcome

    def _store(self, object_id: ObjectId, outcome: Outcome) -> None:
        state, replaced = self.state, self.state.get(object_id)
        if outcome.after is None:
            state.remove(object_id)
        else:
            state.put(object_id, outcome.after)
            if state.served is not None and object_id.group_kind == CRD:
                add_to_discovery(state, outcome.after)
        if replaced is not None:
            state.base_manifests.set(object_id, None)
        self._admission.observe(object_id, replaced, outcome)

    # What an applier does besides sending requests

    def act_as(self, user: str | None, groups: Sequence[str] = ()) -> None:
        """From here on, RBAC must let this user make each write. With None, rights are not checked."""
        self._admission.act_as(User.named(user, groups) if user and not self.accepts_all else None)

    def wait_for_crds(self) -> None:
        """The applier waits until the CRDs that it wrote are established, and maps kinds afresh."""
        self.catalog.refresh()

    def wait_until_ready(self) -> None:
        """The applier waits until all that it wrote is healthy."""
        self.catalog.refresh()
        self._admission.settle()

    def note_unchecked(self, what: str, object_id: ObjectId) -> None:
        noted = self.unchecked[what]
        if not noted or noted[-1] != object_id:
            noted.append(object_id)

    def overwrite(self, object_id: ObjectId, body: Json | None) -> None:
        """Set the stored object, or remove it, with no check: for bookkeeping that is no step of the plan."""
        self._store(object_id, Outcome(Action.UNCHANGED, self.state.get(object_id), body))

    def store_release(self, record: ReleaseRecord, *, supersedes: ReleaseRecord | None = None) -> None:
        """Add a Helm release record, and mark the one that it takes over from."""
        kept = [replace(r, status="superseded") if r is supersedes else r for r in self.state.releases]
        self.state.releases = [*kept, record]

    def delete_releases(self, records: Collection[ReleaseRecord]) -> None:
        """Drop Helm release records, with the Secrets that hold them."""
        gone = set(map(id, records))
        self.state.releases = [record for record in self.state.releases if id(record) not in gone]
        for record in records:
            if self.state.get(record.stored_in) is None:  # a snapshot keeps the record apart from its Secret
                self._admission.count(record.stored_in, {"apiVersion": "v1"}, None)
            self.overwrite(record.stored_in, None)

    def count_toward_quotas(self, object_id: ObjectId, body: Json) -> None:
        """Charge for a new object that the state does not keep, such as Helm's record."""
        self._admission.count(object_id, None, body)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.state.copy())

    def restore(self, checkpoint: Checkpoint) -> None:
        """Undo every write since the checkpoint. Release records stay, as Helm records a failure too."""
        self.state.restore(checkpoint.state)
        self.catalog.refresh()
        self._admission.start_afresh()

    def _may_intercept(self, request: Request) -> bool:
        return self._admission.may_intercept_update(self._context(request.resource, request.id))

    def _context(self, resource: Resource, object_id: ObjectId) -> Context:
        current = self._current(resource) if resource.crd else resource
        return Context(current, object_id, self.version, self.state, self.note_unchecked)

    def _current(self, resource: Resource) -> Resource:
        """A client maps kinds once, but the server judges by the CRD as it is now."""
        crd = self.state.get(id_of(resource.crd)) if resource.crd else None
        return resource if crd is None or crd is resource.crd else replace(resource, crd=crd)
