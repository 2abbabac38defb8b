"""A CRD update that the server accepts, and that prunes or invalidates the objects which it has stored."""

from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import CRD, ObjectId, Resource
from kube_rehearse.model.paths import FieldPath, format_path
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig, dig_maps, dig_text
from kube_rehearse.server.catalog import kind_defined_by
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.schemas import (
    converts_by_webhook,
    prunes,
    root_of,
    storage_version,
    version_named,
)
from kube_rehearse_rules.common.schema_changes import Tightening, tightenings
from kube_rehearse_schemas.openapi import nearest_version

EXPLANATION = """
The server accepts a new schema without looking at the objects that it has stored. A field that the schema no
longer has vanishes from every read at once, and from storage at the object's next write. A value that the
schema no longer allows stays, but the object cannot be created again, as in a restore, and an update that
touches the value is refused. Before Kubernetes 1.30, every update of such an object is.

Where the state holds the kind's objects, each is checked against the new schema, and the rule warns only if
one is harmed. Otherwise the two schemas are compared. A removed field or enum value, a narrower type or a
newly required field is a warning. Tighter bounds, patterns, formats, defaults, nullability and validation
rules are a note, as is any change under `status`, and any change to a kind known to have no objects.
"""
_MOST_DETAILS = 8
_PRUNED = "is dropped"


@rule("crd-breaking-change", Severity.WARNING, "A CRD update prunes or invalidates objects", EXPLANATION)
def crd_breaking_change(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(CRD):
        old, new = step.before, step.after
        if old is None or new is None or step.action in (Action.REJECT, Action.UNCHANGED, Action.SKIP):
            continue
        state, kind = rehearsal.before, kind_defined_by(new)
        sees_all = state.basis is not Basis.BASE and state.covers(Scope(*kind))
        # An object that this apply brings up to date is not harmed.
        stored = {key: body for key, body in rehearsal.after.of_kind(kind).items() if state.get(key)}
        if problem := _harm_to_objects(step, old, new, stored, state):
            yield problem
        elif not (sees_all and stored) and (found := list(_schema_changes(old, new))):
            yield _harm_to_schema(step, found, kind[1], none_stored=sees_all)


def _harm_to_objects(
    step: Step, old: Json, new: Json, stored: dict[ObjectId, Json], state: ClusterState
) -> Problem | None:
    harmed: dict[tuple[str, str], dict[ObjectId, None]] = defaultdict(dict)
    changed: dict[str, list[tuple[Json, Json]]] = {}
    for object_id, body in stored.items():
        version = dig_text(body, "apiVersion").rpartition("/")[2]
        if version not in changed:
            changed[version] = _changed_schemas(old, new, version)
        resource = Resource(object_id.group, version, object_id.kind, "", object_id.namespace is not None)
        context = Context(resource, object_id, nearest_version(state.version), state, lambda *_: None)
        for before, after in changed[version]:
            if faults := _faults(body, after, context):
                for path, what in faults - _faults(body, before, context):
                    harmed[_without_indexes(path), what][object_id] = None
    if not harmed:
        return None
    objects = {object_id for found in harmed.values() for object_id in found}
    effects = sorted({"prunes" if what == _PRUNED else "invalidates" for _, what in harmed}, reverse=True)
    fields = some(sorted({field for field, _ in harmed}), 3)
    message = f"{step.id} {' or '.join(effects)} {fields} in {count(len(objects), 'stored object')}"
    details = tuple((field, f"{what}: {some(found, 3)}") for (field, what), found in sorted(harmed.items()))
    remedy = "keep the old form in the schema until these objects are migrated, which takes a second release"
    spot = Spot(step, next((path for path, _ in _schema_changes(old, new)), ("spec", "versions")))
    return Problem(message, remedy, (spot,), details=details[:_MOST_DETAILS])


def _changed_schemas(old: Json, new: Json, version: str) -> list[tuple[Json, Json]]:
    """The old and new schemas that an object passes through: its version's, and the storage version's."""
    before = root_of(version_named(old, version))
    names = [version]
    if not converts_by_webhook(new) and storage_version(new) != storage_version(old):
        names.append(storage_version(new))
    afters = (root_of(version_named(new, name)) for name in dict.fromkeys(names))
    return [(before, after) for after in afters if before and after and after != before and prunes(new)]


def _faults(body: Json, schema: Json, context: Context) -> set[tuple[FieldPath, str]]:
    from kube_rehearse.server.custom.correlation import Place
    from kube_rehearse.server.custom.pruning import shape
    from kube_rehearse.server.custom.resources import check_content

    shaped, pruned = shape(body, schema)
    faults = {
        (refusal.path, refusal.message) for refusal in check_content(Place((), schema, shaped), context)
    }
    # An empty field is no loss, and a controller writes the status afresh.
    faults |= {(field.path, _PRUNED) for field in pruned if dig(body, *field.path) not in (None, {}, [])}
    return {(path, what) for path, what in faults if path[:1] != ("status",)}


def _without_indexes(path: FieldPath) -> str:
    return format_path(tuple(0 if isinstance(part, int) else part for part in path)).replace("[0]", "[*]")


def _schema_changes(old: Json, new: Json) -> Iterator[tuple[FieldPath, Tightening]]:
    for index, version in enumerate(dig_maps(new, "spec", "versions")):
        earlier = version_named(old, dig_text(version, "name"))
        if earlier.get("served") and version.get("served") and earlier.get("schema") != version.get("schema"):
            for change in tightenings(root_of(earlier), root_of(version)):
                yield ("spec", "versions", index, "schema", "openAPIV3Schema", *change.path), change


def _harm_to_schema(
    step: Step, found: list[tuple[FieldPath, Tightening]], kind: str, *, none_stored: bool
) -> Problem:
    found.sort(key=lambda entry: not entry[1].likely_to_harm)
    path, worst = found[0]
    changes = list(dict.fromkeys((change.field, change.what) for _, change in found))
    more = f", and {count(len(changes) - 1, 'more change')}" if len(changes) > 1 else ""
    message = f"{step.id} gets a stricter schema: {worst.field} {worst.what}{more}"
    remedy = (
        f"no {kind} is stored, so only manifests kept elsewhere may need an update"
        if none_stored
        else f"run against the cluster or a snapshot to see whether a stored {kind} is harmed"
    )
    severity = None if worst.likely_to_harm and not none_stored else Severity.NOTE
    return Problem(message, remedy, (Spot(step, path),), severity, tuple(changes[1:_MOST_DETAILS]))
