"""The server's verbs. Every write takes the same path: merge, decode, prepare, validate, admit, store."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.model.objects import CRD, ObjectId, Resource, id_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState, Postponed, Scope
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, dig
from kube_rehearse.server import verdicts
from kube_rehearse.server.admission.chain import Admission, Admitted
from kube_rehearse.server.builtin import kinds as builtin_kinds
from kube_rehearse.server.catalog import Catalog, kind_defined_by, served_with
from kube_rehearse.server.context import Context, KindModel, Outcome, Request
from kube_rehearse.server.fields import ownership
from kube_rehearse.server.inherited import without_inherited
from kube_rehearse.server.merge import json_merge, strategic
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse.server.merge.go_json import same
from kube_rehearse_schemas.openapi import nearest_version, schema_of


class Checkpoint(NamedTuple):
    state: ClusterState


class ApiServer:
    """Holds a copy of the state, and changes it as the real server would.

    `upcoming` is the whole input, so that a kind or Namespace that comes late differs from one
    that never comes. A `accepts_all` server accepts everything: it builds the cluster that a base
    revision stands for. `track_fields` keeps managed fields on objects that have none yet.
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

    def note_unchecked(self, what: str, object_id: ObjectId) -> None:
        self.unchecked[what].append(object_id)

    def wait_for_crds(self) -> None:
        """The applier waits until the CRDs that it wrote are established, and maps kinds afresh."""
        self.catalog.refresh()

    def wait_until_ready(self) -> None:
        """The applier waits until all that it wrote is healthy."""
        self.catalog.refresh()
        self._admission.settle()

    def schema(self, resource: Resource) -> Json | None:
        if resource.is_builtin:
            return schema_of(self.version, resource.api_version, resource.kind)
        from kube_rehearse.server.custom import resources

        return resources.schema_of(self._current(resource))

    def get(self, resource: Resource, object_id: ObjectId) -> Json | Outcome | None:
        """The object in the resource's version; None if it is not in the state; an Outcome if unreadable."""
        if object_id in self.state.postponed:
            self.state.finish(object_id)
        stored = self.state.get(object_id)
        if self.state.failures and (failure := self._read_failure(resource, object_id)):
            return verdicts.refused(stored, None, [failure])
        if stored is None or (stored.get("apiVersion") == resource.api_version and resource.crd is None):
            return stored
        context = self._context(resource, object_id)
        if (
            resource.crd
            and not self.accepts_all
            and (refusal := self._admission.refuse_read(stored, context))
        ):
            return verdicts.refused(stored, None, [refusal])
        from kube_rehearse.server.custom import versions

        converted = versions.read_as(stored, context)
        if converted is None:
            why = f"the state has it as {stored.get('apiVersion')}, and only the cluster can convert that"
            return Outcome(Action.UNKNOWN, stored, why=why)
        return converted

    def create(self, request: Request, body: Json) -> Outcome:
        if (stored := self.state.get(request.id)) is not None:
            return verdicts.refused(stored, None, [Refusal(Reason.ALREADY_EXISTS, (), "already exists")])
        if self._may_postpone(request):
            return self._postpone(request, body, lambda later: self._write(later, body, None))
        return self._write(request, body, None)

    def repeats(self, request: Request, *, is_sent: bool) -> Outcome | None:
        """The outcome, if a base holds this very manifest. One that `is_sent` must also meet no webhook."""
        postponed = self.state.postponed.get(request.id)
        if postponed is None or not same(postponed.manifest, request.manifest):
            return None
        if is_sent and self._may_intercept_update(request):
            return None
        live = self.state.get(request.id)
        return Outcome(Action.UNCHANGED, live, live)

    def replace(self, request: Request, live: Json, body: Json) -> Outcome:
        """PUT. Here and below, `live` is what `get` returned."""
        return self._write(request, body, live)

    def patch(self, request: Request, live: Json, patch: Json) -> Outcome:
        """A strategic merge patch for a built-in kind, and a JSON merge patch for any other."""
        try:
            if request.resource.is_builtin:
                merged = strategic.apply_patch(live, patch, self.schema(request.resource) or {})
            else:
                merged = json_merge.apply_patch(live, patch)
        except MergeError as error:
            return verdicts.refused(live, None, [error.refusal])
        if request.resource.is_builtin and same(merged, live) and not self._may_intercept_update(request):
            return Outcome(Action.UNCHANGED, live, live)
        return self._write(request, merged, live)

    def apply(self, request: Request, live: Json | None, *, force: bool = False) -> Outcome:
        """Server-side apply of the request's manifest."""
        if live is None and self._may_postpone(request):
            return self._postpone(request, request.manifest, lambda later: self.apply(later, None))
        context = self._context(request.resource, request.id)
        schema = self.schema(request.resource)
        merged, refusals = ownership.apply(
            live, request.manifest, request.manager, schema, context, force=force
        )
        if merged is None:
            return verdicts.refused(live, None, verdicts.weigh_unknown_fields(refusals, "strict", context))
        return self._write(request, merged, live, applied=refusals)

    def delete(self, object_id: ObjectId, api_version: str) -> Outcome:
        live = self.state.get(object_id)
        resource = self.catalog.map(api_version, object_id.kind).resource
        refusals = []
        if live is not None and resource is not None:
            refusals = self._admission.refuse_delete(live, self._context(resource, object_id))
        if verdicts.any_certain(refusals):
            return verdicts.refused(live, None, refusals)
        outcome = Outcome(Action.DELETE, live, None, tuple(refusals))
        self.state.remove(object_id)
        self._admission.observe(object_id, outcome)
        return outcome

    def commit(self, object_id: ObjectId, outcome: Outcome) -> None:
        """Store what a dry run showed."""
        if outcome.after is not None:
            self.state.put(object_id, outcome.after)
            self._admission.observe(object_id, outcome)
            if self.state.served is not None and object_id.group_kind == CRD:
                self._serve(outcome.after)

    def overwrite(self, object_id: ObjectId, body: Json | None) -> None:
        """Set the stored object, or remove it, with no check: for bookkeeping that is no step of the plan."""
        before = self.state.get(object_id)
        if body is not None:
            self.state.put(object_id, body)
        else:
            self.state.remove(object_id)
        if object_id.group == "admissionregistration.k8s.io" or object_id.kind == "Namespace":
            self._admission.observe(object_id, Outcome(Action.UPDATE, before, body))

    def store_release(self, record: ReleaseRecord, *, supersedes: ReleaseRecord | None = None) -> None:
        """Add a Helm release record, and mark the one that it takes over from."""
        kept = [replace(r, status="superseded") if r is supersedes else r for r in self.state.releases]
        self.state.releases = [*kept, record]

    def delete_releases(self, records: Collection[ReleaseRecord]) -> None:
        """Drop Helm release records, with the Secrets that hold them."""
        gone = set(map(id, records))
        self.state.releases = [record for record in self.state.releases if id(record) not in gone]
        for record in records:
            self.overwrite(record.stored_in, None)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.state.copy())

    def restore(self, checkpoint: Checkpoint) -> None:
        """Undo every write since the checkpoint. Release records stay, as Helm records a failure too."""
        saved, state = checkpoint.state.copy(), self.state
        state.kinds, state.postponed = saved.kinds, saved.postponed
        state.covered, state.served = saved.covered, saved.served
        self.wait_until_ready()

    def _may_intercept_update(self, request: Request) -> bool:
        return self._admission.may_intercept("UPDATE", self._context(request.resource, request.id))

    def _admit(
        self, request: Request, new: Json, old: Json | None, context: Context, model: KindModel
    ) -> Admitted:
        return self._admission.admit(request, new, old, context, model)

    def _may_postpone(self, request: Request) -> bool:
        """What the server adds to a cluster-scoped or custom object may matter to others."""
        resource = request.resource
        return self.accepts_all and resource.namespaced and resource.is_builtin and not request.dry_run

    def _postpone(self, request: Request, body: Json, write: Callable[[Request], Outcome]) -> Outcome:
        self.state.put(request.id, body)
        self.state.postponed[request.id] = Postponed(
            request.manifest, lambda: write(replace(request, dry_run=True)).after
        )
        return Outcome(Action.CREATE, None, body)

    def _serve(self, crd: Json) -> None:
        every_object = Scope(*kind_defined_by(crd))
        if self.state.covers(every_object):
            self.state.covered.add(every_object)
        self.state.served = served_with(self.state.served or {}, crd)

    def _read_failure(self, resource: Resource, object_id: ObjectId) -> Refusal | None:
        """What reading the object ran into, unless this apply has since changed how it is converted."""
        if resource.crd is not None:
            crds = (self._initial.get(id_of(resource.crd)), self._current(resource).crd)
            if dig(crds[0], "spec", "conversion") != dig(crds[1], "spec", "conversion"):
                return None
        failures = self.state.failures
        return next((failures[scope] for scope in Scope(*object_id).widenings() if scope in failures), None)

    def _write(
        self, request: Request, body: Json, old: Json | None, applied: list[Refusal] | None = None
    ) -> Outcome:
        """`applied` is None but for a server-side apply, which has settled the managed fields itself."""
        context = self._context(request.resource, request.id)
        model = _model_of(request.resource)
        new, old, refusals = self._draft(request, body, old, applied, context)
        doubt = ""
        if not self.accepts_all and not (
            refusals and any(refusal.reason is Reason.WRONG_TYPE for refusal in refusals)
        ):
            new, objections, doubt = self._admit(request, new, old, context, model)
            refusals += verdicts.validate(model, request, new, old, context)
            refusals += objections
        if refusals and not self.accepts_all and verdicts.any_certain(refusals):
            return verdicts.refused(old, new, refusals)
        if request.resource.crd:
            from kube_rehearse.server.custom import versions

            new = versions.as_stored(new, context)
        outcome = self._accepted(request.id, old, new, refusals, doubt)
        if not request.dry_run:
            self.commit(request.id, outcome)
        return outcome

    def _draft(
        self, request: Request, body: Json, old: Json | None, applied: list[Refusal] | None, context: Context
    ) -> tuple[Json, Json | None, list[Refusal]]:
        """The object as it would be stored, the old one as far as it can be read, and the faults so far."""
        model = _model_of(request.resource)
        decoded, found = model.decode(body, context)
        if found and old is not None:
            found, old = without_inherited(model, found, request, body, old, context)
        refusals = [*applied, *found] if applied else found
        if refusals:
            refusals = verdicts.weigh_unknown_fields(refusals, request.validate, context)
        if applied is None and (self._track_fields or (old is not None and ownership.is_tracked(old))):
            decoded = ownership.record_update(
                old, decoded, request.manager, self.schema(request.resource), context
            )
        return model.prepare(decoded, old, context), old, refusals

    def _accepted(
        self, object_id: ObjectId, old: Json | None, new: Json, refusals: list[Refusal], doubt: str
    ) -> Outcome:
        if old is not None:
            outcome = verdicts.compare(object_id, old, new, doubt)
        elif self.state.covers(object_id) or self.state.basis is Basis.BASE:
            outcome = Outcome(Action.CREATE, None, new)
        else:
            outcome = Outcome(Action.UNKNOWN, None, new, why=verdicts.why_not_known(self.state, object_id))
        if not refusals:
            return outcome
        caveat = next((refusal.caveat for refusal in refusals if refusal.force is Force.POSSIBLE), None)
        outcome = outcome._replace(refusals=tuple(refusals))
        return outcome if caveat is None else outcome._replace(action=Action.UNKNOWN, why=caveat)

    def _context(self, resource: Resource, object_id: ObjectId) -> Context:
        current = self._current(resource) if resource.crd else resource
        return Context(current, object_id, self.version, self.state, self.note_unchecked)

    def _current(self, resource: Resource) -> Resource:
        """A client maps kinds once, but the server judges by the CRD as it is now."""
        crd = self.state.get(id_of(resource.crd)) if resource.crd else None
        return resource if crd is None or crd is resource.crd else replace(resource, crd=crd)


def _model_of(resource: Resource) -> KindModel:
    if resource.kind != CRD[1] and resource.is_builtin:
        return builtin_kinds
    from kube_rehearse.server.custom import definitions, resources

    return definitions if resource.group_kind == CRD else resources
