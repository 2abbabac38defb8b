"""The three stages of a write, for every built-in kind."""

from functools import cache

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import metadata, registry
from kube_rehearse.server.builtin.decoding import decode_as, empty_value
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.context import Context
from kube_rehearse.server.unknowns import unless_unknown
from kube_rehearse_schemas.openapi import NEWEST, OLDEST, Schema, schema_of

_UNMODELLED = Kind(plain_finalizers=True)


def decode(body: Json, context: Context, /) -> tuple[Json, list[Refusal]]:
    version, schema, _, _ = _model(context.version, context.resource.api_version, context.resource.kind)
    if schema is None:
        context.unchecked("there is no schema of this kind", context.id)
        decoded, faults = metadata.decode_metadata(body.get("metadata", {}), context)
        return {**body, "metadata": decoded}, faults
    return decode_as(schema, body, version, context.state.get(context.id), context=context)


def prepare(new: Json, old: Json | None, context: Context, /) -> Json:
    _, _, kind, status = _model(context.version, context.resource.api_version, context.resource.kind)
    new = metadata.prepare_metadata(new, old)
    if status is not None and (old is not None or not kind.created_with_status):
        new["status"] = (old and old.get("status")) or status
    return (kind.prepare and unless_unknown(context, kind.prepare, new, old, context)) or new


def validate(new: Json, old: Json | None, context: Context, /) -> list[Refusal]:
    _, _, kind, _ = _model(context.version, context.resource.api_version, context.resource.kind)
    review = _review(kind, new, old, context)
    if old is not None:
        if review.refusals and context.state.basis is not Basis.BASE:
            review.refusals = _newly_at_fault(review.refusals, kind, old, context)
        for check in kind.update:
            unless_unknown(context, check, new, old, review)
    return review.refusals


def _review(kind: Kind, new: Json, old: Json | None, context: Context) -> Review:
    if review := unless_unknown(None, _review_in_one_go, kind, new, old, context):
        return review
    review = Review(new, old, context)
    unless_unknown(context, metadata.review_metadata, review, kind.name, kind.plain_finalizers)
    if kind.check:
        unless_unknown(context, kind.check, new, (), review)
    return review


@shortcut(gives_up=None)
def _review_in_one_go(kind: Kind, new: Json, old: Json | None, context: Context) -> Review | None:
    """Few objects hold an unknown value that a rule needs, so the rules first run with no guard each."""
    review = Review(new, old, context, is_careful=False)
    metadata.review_metadata(review, kind.name, kind.plain_finalizers)
    if kind.check:
        kind.check(new, (), review)
    return review


def _newly_at_fault(refusals: list[Refusal], kind: Kind, old: Json, context: Context) -> list[Refusal]:
    """Where the server has grown stricter, it goes on accepting the values that an object already has."""
    accepted = {_identity(refusal) for refusal in _review(kind, old, old, context).refusals}
    return [refusal for refusal in refusals if _identity(refusal) not in accepted]


def _identity(refusal: Refusal) -> tuple[FieldPath, str, str]:
    fields = tuple(part for part in refusal.path if isinstance(part, str))
    return fields, refusal.message, "" if isinstance(refusal.new, dict) else repr(refusal.new)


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
