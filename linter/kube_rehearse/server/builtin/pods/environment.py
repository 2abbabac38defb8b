"""Environment variables, and the pod's own fields that they and volumes may refer to."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown
from kube_rehearse.server.builtin import formats, quantities
from kube_rehearse.server.builtin.checks import (
    all_of,
    at_most_bytes,
    each,
    either,
    exactly_one,
    holds,
    one_of,
    refuse_together,
    shape,
    since,
)
from kube_rehearse.server.builtin.review import Check, Review

_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_RESOURCE_FIELDS = tuple(
    f"{side}.{name}" for side in ("limits", "requests") for name in ("cpu", "memory", "ephemeral-storage")
)
_IDENTITY = ("metadata.name", "metadata.namespace", "metadata.uid")
_PLACEMENT = ("spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.podIP", "status.podIPs")

NO_PARENT_STEP = holds(lambda path: ".." not in path.split("/"), "must not contain '..'")


def _field_reference(*allowed: str) -> Check:
    message = f"must be {', '.join(allowed)}, metadata.labels['<key>'] or metadata.annotations['<key>']"

    def check(text: str, path: FieldPath, review: Review) -> None:
        field, bracket, key = text.removesuffix("']").partition("['")
        if bracket and text.endswith("']") and field in ("metadata.labels", "metadata.annotations"):
            (formats.LABEL_KEY if field == "metadata.labels" else formats.ANNOTATION_KEY)(key, path, review)
        elif text.replace("spec.host", "spec.nodeName") not in allowed:
            review.refuse(path, message)

    return shape({"apiVersion": one_of("v1"), "fieldPath": check}, required=("fieldPath",))


def _divisor_fits(reference: Json, path: FieldPath, review: Review) -> None:
    divisor = reference["divisor"]
    allowed = ("1m", "1") if reference["resource"].endswith(".cpu") else _BYTE_DIVISORS
    if (
        quantities.parse(divisor)
        and divisor not in allowed
        and not isinstance(reference["resource"], Unknown)
    ):
        review.refuse((*path, "divisor"), f"must be {either(allowed)}")


def _resource_reference(*required: str) -> Check:
    resource = holds(
        lambda name: (
            name in _RESOURCE_FIELDS or name.startswith(("limits.hugepages-", "requests.hugepages-"))
        ),
        "must be the limits or requests of cpu, memory, ephemeral-storage or huge pages, as in limits.cpu",
    )
    return shape({"resource": resource}, _divisor_fits, required=("resource", *required))


FILE_FIELD_REFERENCE = _field_reference(*_IDENTITY, "metadata.labels", "metadata.annotations")
FILE_RESOURCE_REFERENCE = _resource_reference("containerName")

_NAME = since(
    (1, 32),
    holds(formats.matcher(r"[ -<>-~]+"), "must be printable ASCII without '='"),
    holds(
        formats.matcher(r"(?!\.$|\.\.)[-._a-zA-Z][-._a-zA-Z0-9]*"),
        "must be letters, digits, '_', '-' and '.', and not start with a digit",
    ),
)
_KEY_REFERENCE = shape({"name": formats.DNS_SUBDOMAIN, "key": formats.CONFIG_KEY}, required=("name", "key"))
_SOURCES = {
    "fieldRef": since(
        (1, 28),
        _field_reference(*_IDENTITY, *_PLACEMENT, "status.hostIPs"),
        _field_reference(*_IDENTITY, *_PLACEMENT),
    ),
    "resourceFieldRef": _resource_reference(),
    "configMapKeyRef": _KEY_REFERENCE,
    "secretKeyRef": _KEY_REFERENCE,
    "fileKeyRef": shape(
        {"key": all_of(_NAME, at_most_bytes(128)), "volumeName": formats.DNS_LABEL, "path": NO_PARENT_STEP},
        required=("key", "volumeName", "path"),
    ),
}
_VALUE_FROM = shape(_SOURCES, exactly_one(*_SOURCES))


def check_env(variables: list[Json], path: FieldPath, review: Review) -> None:
    """Written out, as this is the longest list in most pods."""
    for index, variable in enumerate(variables):
        if isinstance(variable, Unknown):
            continue
        if name := variable["name"]:
            _NAME(name, (*path, index, "name"), review)
        else:
            review.require((*path, index, "name"))
        if "valueFrom" in variable and not isinstance(variable["valueFrom"], Unknown):
            _VALUE_FROM(variable["valueFrom"], (*path, index, "valueFrom"), review)
            if "value" in variable and variable["valueFrom"]:
                refuse_together(["value", "valueFrom"], (*path, index), review)


_WHOLE_REFERENCE = shape({"name": formats.as_prefix(formats.DNS_SUBDOMAIN)}, required=("name",))
ENV_FROM = each(
    shape(
        {"prefix": _NAME, "configMapRef": _WHOLE_REFERENCE, "secretRef": _WHOLE_REFERENCE},
        exactly_one("configMapRef", "secretRef"),
    )
)
