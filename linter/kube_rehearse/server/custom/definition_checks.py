"""What the server asks of a CRD, its schemas aside."""

import re
from base64 import b64decode
from typing import Any

from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.values import Json, Unknown, dig, dig_maps, dig_text, holds_unknown
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_EMPTY,
    all_of,
    at_most_bytes,
    each,
    holds,
    one_of,
    only_when,
    shape,
    unique,
)
from kube_rehearse.server.builtin.client_config import CLIENT_CONFIG
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.schemas import follow, has_status_subresource, prunes

WAITS_FOR_CA_BUNDLE = "whether a new CRD gets a certificate in its caBundle, without which it is not served"

_APPROVAL = "api-approved.kubernetes.io"
_CA_BUNDLE = ("spec", "conversion", "webhook", "clientConfig", "caBundle")
_CERTIFICATE = re.compile(
    rb"^-----BEGIN CERTIFICATE-----[ \t\r]*+\n([\w+/=\s]*+)-----END CERTIFICATE-----", re.M
)
_NOT_AT_ROOT_WITH_STATUS = (
    *("allOf", "anyOf", "oneOf", "not", "enum", "default", "minProperties", "maxProperties"),
    *("x-kubernetes-embedded-resource", "x-kubernetes-int-or-string", "x-kubernetes-map-type"),
)


def _json_path(*starts: str) -> Check:
    return holds(lambda text: text.startswith(starts), f"must start with {' or '.join(starts)}")


def _version_fits_together(version: Json, path: FieldPath, review: Review) -> None:
    schema = dig(version, "schema", "openAPIV3Schema")
    if "deprecationWarning" in version and not version.get("deprecated"):
        review.refuse((*path, "deprecationWarning"), "may be set only when deprecated is true")
    if schema is None and prunes(review.new) and not isinstance(version.get("schema"), Unknown):
        review.require((*path, "schema", "openAPIV3Schema"))
    if not isinstance(schema, dict):
        return
    for keyword in _NOT_AT_ROOT_WITH_STATUS if has_status_subresource(version) else ():
        if keyword in schema:
            message = "cannot be set at the root of a version with a status subresource"
            review.refuse((*path, "schema", "openAPIV3Schema", keyword), message)
    for index, field in enumerate(dig_maps(version, "selectableFields")):
        names, target = follow(schema, dig_text(field, "jsonPath")) or ((), {})
        if target.get("type") not in ("string", "boolean", "integer") or names[0] == "metadata":
            message = "must name a string, boolean or integer field of the schema, outside metadata"
            review.refuse((*path, "selectableFields", index, "jsonPath"), message)


_KIND = holds(
    lambda text: formats.is_dns_label(text.lower()) and text[0].isalpha(),
    "must be at most 63 letters, digits and '-', starting with a letter",
)
_NAMES = shape(
    {
        "plural": formats.DNS_1035_LABEL,
        "singular": formats.DNS_1035_LABEL,
        "kind": _KIND,
        "listKind": _KIND,
        "shortNames": each(formats.DNS_1035_LABEL),
        "categories": each(formats.DNS_1035_LABEL),
    },
    holds(
        lambda names: names.get("kind") != names.get("listKind"), "must have a listKind other than its kind"
    ),
    required=("plural", "kind"),
)
_COLUMN = shape(
    {
        "type": one_of("integer", "number", "string", "boolean", "date"),
        "format": one_of("int32", "int64", "float", "double", "byte", "date", "date-time", "password"),
        "jsonPath": _json_path("."),
    },
    required=("name", "type", "jsonPath"),
)
_SCALE = shape(
    {
        "specReplicasPath": _json_path(".spec."),
        "statusReplicasPath": _json_path(".status."),
        "labelSelectorPath": holds(
            lambda text: not text or text.startswith((".spec.", ".status.")),
            "must start with .spec. or .status.",
        ),
    },
    required=("specReplicasPath", "statusReplicasPath"),
)
_VERSION = shape(
    {
        "name": formats.DNS_1035_LABEL,
        "deprecationWarning": all_of(
            NOT_EMPTY, at_most_bytes(256), holds(str.isprintable, "must be one line")
        ),
        "additionalPrinterColumns": each(_COLUMN),
        "subresources": shape({"scale": _SCALE}),
        "selectableFields": unique("jsonPath"),
    },
    _version_fits_together,
    required=("name",),
)
_REVIEW_VERSIONS = each(
    formats.DNS_1035_LABEL,
    unique(),
    holds(lambda names: "v1" in names or "v1beta1" in names, "must include v1 or v1beta1"),
)
_WEBHOOK = shape(
    {
        "clientConfig": CLIENT_CONFIG,
        "conversionReviewVersions": _REVIEW_VERSIONS,
    },
    required=("clientConfig", "conversionReviewVersions"),
)
_CONVERSION = shape(
    {"strategy": one_of("None", "Webhook"), "webhook": _WEBHOOK},
    only_when("strategy", "Webhook", "webhook", required=True),
    required=("strategy",),
)
_ONE_STORAGE_VERSION = holds(
    lambda versions: sum(bool(version.get("storage")) for version in versions) == 1,
    "must have exactly one version with storage: true",
)
_SPEC = shape(
    {
        "group": all_of(formats.DNS_SUBDOMAIN, holds(lambda text: "." in text, "must have a dot")),
        "scope": one_of("Cluster", "Namespaced"),
        "names": _NAMES,
        "versions": each(_VERSION, unique("name"), _ONE_STORAGE_VERSION),
        "conversion": _CONVERSION,
    },
    required=("group", "scope", "names", "versions"),
)
_DEFINITION = shape({"spec": _SPEC}, required=("spec",))


def check_definition(new: Json, old: Json | None, context: Context) -> list[Refusal]:
    review = Review(new, old, context)
    _DEFINITION(new, (), review)
    group, plural = dig_text(new, "spec", "group"), dig_text(new, "spec", "names", "plural")
    is_named = old is None and group and plural and not holds_unknown([group, plural])
    if is_named and dig(new, "metadata", "name") != f"{plural}.{group}":
        review.refuse(("metadata", "name"), "must be spec.names.plural, a dot and spec.group")
    if not prunes(new) and (old is None or prunes(old)):
        message = "cannot be true; set x-kubernetes-preserve-unknown-fields in the schema"
        review.refuse(("spec", "preserveUnknownFields"), message)
    is_protected = f".{group}".endswith((".k8s.io", ".kubernetes.io"))
    if is_protected and _approval(new) != "given" and (old is None or _approval(old) != _approval(new)):
        message = (
            "must be the URL of the API's approval, or start with 'unapproved', in a group of Kubernetes"
        )
        review.refuse(("metadata", "annotations", _APPROVAL), message)
    if old is not None:
        _check_update(new, old, review)
    elif review.version >= (1, 31) and _is_bad_bundle(dig(new, *_CA_BUNDLE)):
        context.unchecked(WAITS_FOR_CA_BUNDLE, context.id)
    return review.refusals


def _check_update(new: Json, old: Json, review: Review) -> None:
    conditions = dig_maps(old, "status", "conditions")
    established = not any(
        one.get("type") == "Established" and one.get("status") != "True" for one in conditions
    )
    fixed: list[FieldPath] = [("spec", "group"), ("spec", "names", "plural")]
    for path in [*fixed, ("spec", "scope"), ("spec", "names", "kind")] if established else fixed:
        if dig(new, *path) != dig(old, *path):
            review.refuse_change(path)
    if established and review.version >= (1, 31) and _is_bad_bundle(dig(new, *_CA_BUNDLE)):
        before = dig(old, *_CA_BUNDLE)
        if not _is_bad_bundle(before) and not isinstance(before, Unknown):
            review.refuse(_CA_BUNDLE, "must hold a PEM certificate once the CRD is established; leave it out")


def _approval(crd: Json) -> str:
    text = dig_text(annotations_of(crd), _APPROVAL)
    if text.startswith("unapproved") or re.match(r"[A-Za-z][\w+.-]*://[^/\s]+(?:/|$)", text):
        return "given"
    return "invalid" if text else "missing"


def _is_bad_bundle(bundle: Any) -> bool:
    if not bundle or not isinstance(bundle, str) or isinstance(bundle, Unknown):
        return False
    try:
        certificates = [b64decode(block) for block in _CERTIFICATE.findall(b64decode(bundle))]
    except ValueError:
        return True
    return not any(map(_is_der_sequence, certificates))


def _is_der_sequence(data: bytes) -> bool:
    """As far as we look into a certificate: its outer length, of one or two bytes, is right."""
    width = {b"\x30\x81": 1, b"\x30\x82": 2}.get(data[:2])
    return width is not None and int.from_bytes(data[2 : 2 + width]) == len(data) - 2 - width
