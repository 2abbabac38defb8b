"""The three stages of a write, for every built-in kind."""

from functools import cache

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json, holds_unknown
from kube_rehearse.server.builtin import metadata, registry
from kube_rehearse.server.builtin.decoding import decode_as, empty_value
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import SHAPE_ERRORS, Review
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.openapi import NEWEST, OLDEST, Schema, schema_of

_UNMODELLED = Kind(plain_finalizers=True)


def decode(body: Json, context: Context, /) -> tuple[Json, list[Refusal]]:
    version, schema, _, _ = _model(context.version, context.resource.api_version, context.resource.kind)
    if schema is None:
        context.unchecked("there is no schema of this kind", context.id)
        decoded, faults = metadata.decode_metadata(body.get("metadata", {}), context)
        return {**body, "metadata": decoded}, faults
    return decode_as(schema, body, version, context.state.get(context.id))


def prepare(new: Json, old: Json | None, context: Context, /) -> Json:
    _, _, kind, status = _model(context.version, context.resource.api_version, context.resource.kind)
    new = metadata.prepare_metadata(new, old)
    if status is not None and (old is not None or not kind.created_with_status):
        new["status"] = (old and old.get("status")) or status
    if kind.prepare is None:
        return new
    try:
        return kind.prepare(new, old, context)
    except SHAPE_ERRORS:
        if not _is_misshapen(new, old, context):
            raise
        return new


def validate(new: Json, old: Json | None, context: Context, /) -> list[Refusal]:
    _, _, kind, _ = _model(context.version, context.resource.api_version, context.resource.kind)
    review = _review(kind, new, old, context)
    if old is None:
        return review.refusals
    faults = review.refusals
    if faults and context.state.basis is not Basis.BASE:
        faults = _newly_at_fault(faults, kind, old, context)
    if not _review_update(kind, new, old, context):
        return faults
    # The server fills in defaults when it reads an object too, and a state may lack some.
    return faults + _review_update(kind, new, decode(old, context)[0], context)


def _review_update(kind: Kind, new: Json, old: Json, context: Context) -> list[Refusal]:
    review = Review(new, old, context)
    for check in kind.update:
        try:
            check(new, old, review)
        except SHAPE_ERRORS:
            if not _is_misshapen(new, old, context):
                raise
    return review.refusals


def _review(kind: Kind, new: Json, old: Json | None, context: Context) -> Review:
    review = Review(new, old, context)
    try:
        metadata.review_metadata(review, kind.name, plain_finalizers=kind.plain_finalizers)
        if kind.check:
            kind.check(new, (), review)
    except SHAPE_ERRORS:
        if not _is_misshapen(new, old, context):
            raise
    return review


def _newly_at_fault(refusals: list[Refusal], kind: Kind, old: Json, context: Context) -> list[Refusal]:
    """Where the server has grown stricter, it goes on accepting the values that an object already has."""
    stored = decode(old, context)[0]
    accepted = {_identity(refusal) for refusal in _review(kind, stored, stored, context).refusals}
    return [refusal for refusal in refusals if _identity(refusal) not in accepted]


def _identity(refusal: Refusal) -> tuple[FieldPath, str, str]:
    fields = tuple(part for part in refusal.path if isinstance(part, str))
    return fields, refusal.message, "" if isinstance(refusal.new, dict) else repr(refusal.new)


def _is_misshapen(new: Json, old: Json | None, context: Context) -> bool:
    """Whether an unknown value or a damaged snapshot explains why code that trusts the schema failed."""
    if holds_unknown(new) or holds_unknown(old):
        return True
    if old is None or decode(old, context)[0] == old:
        return False
    context.unchecked("the state's copy of the object is not as a server would store it", context.id)
    return True


@cache
def _model(
    version: KubeVersion, api_version: str, kind: str
) -> tuple[KubeVersion, Schema | None, Kind, Json | None]:
    """The nearest version whose schemas have the kind, that schema, the checks, and the empty status."""
    minors = sorted(range(OLDEST[1], NEWEST[1] + 1), key=lambda minor: abs(minor - version[1]))
    for minor in minors:
        if schema := schema_of((1, minor), api_version, kind):
            status = schema["properties"].get("status")
            checks = registry.lookup("KINDS", schema["x-type"]) or _UNMODELLED
            return (1, minor), schema, checks, empty_value(status, (1, minor)) if status else None
    return version, None, _UNMODELLED, None
