"""Ingresses and their classes."""

from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    all_of,
    at_most_bytes,
    each,
    exactly_one,
    holds,
    on_create,
    one_of,
    only_when,
    shape,
    since,
)
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differs, immutable

_CLASS_ANNOTATION = "kubernetes.io/ingress.class"
_CLASS_NAME = ("spec", "ingressClassName")


def _names_one_class(ingress: Json, _path: FieldPath, review: Review) -> None:
    names = annotations_of(ingress).get(_CLASS_ANNOTATION), dig(ingress, *_CLASS_NAME)
    if None in names:
        return
    path = ("metadata", "annotations", _CLASS_ANNOTATION)
    if review.version < (1, 27):
        review.refuse(path, "cannot be set together with spec.ingressClassName")
    elif differs(*names):
        review.refuse(path, "must be the same as spec.ingressClassName")


def _path_fits_type(route: Json, path: FieldPath, review: Review) -> None:
    text, place = route.get("path", ""), (*path, "path")
    is_literal = route.get("pathType") in ("Exact", "Prefix")
    if (text or is_literal) and not text.startswith("/"):
        review.refuse(place, "must start with '/'")
    elif is_literal and any(part in f"{text}/" for part in ("/./", "/../", "%2f", "%2F")):
        review.refuse(place, "must not have '.' or '..' as a part, nor '%2f'")
    elif is_literal and "//" in text:
        review.refuse(place, "must not have '//'")


_HOST = holds(
    lambda host: len(host) <= 253 and formats.is_dns_subdomain(host.removeprefix("*.")),
    "must be a lower-case host name, which may start with '*.'",
)
_REFERENCE = shape(
    {"apiGroup": formats.DNS_SUBDOMAIN, "kind": formats.PATH_SEGMENT, "name": formats.PATH_SEGMENT},
    required=("kind", "name"),
)
_SERVICE = shape(
    {
        "name": since((1, 36), formats.DNS_LABEL, formats.DNS_1035_LABEL),
        "port": shape(
            {"name": formats.PORT_NAME, "number": formats.PORT_NUMBER}, exactly_one("name", "number")
        ),
    },
    required=("name",),
)
_BACKEND = shape({"service": _SERVICE, "resource": _REFERENCE}, exactly_one("service", "resource"))
_ROUTE = shape(
    {"pathType": one_of("Exact", "Prefix", "ImplementationSpecific"), "backend": _BACKEND},
    _path_fits_type,
    required=("pathType",),
)
_RULE = shape(
    {
        "host": all_of(
            _HOST,
            holds(
                lambda host: not host[-1].isdigit() or not formats.is_ip(host), "must not be an IP address"
            ),
        ),
        "http": shape({"paths": each(_ROUTE)}, required=("paths",)),
    }
)
_INGRESS = shape(
    {
        "ingressClassName": formats.DNS_SUBDOMAIN,
        "defaultBackend": _BACKEND,
        "rules": each(_RULE),
        "tls": each(shape({"hosts": each(_HOST), "secretName": formats.DNS_SUBDOMAIN})),
    },
    holds(lambda spec: "rules" in spec or "defaultBackend" in spec, "must have rules or defaultBackend"),
)
_CLASS = shape(
    {
        "controller": all_of(
            at_most_bytes(250),
            holds(
                formats.matcher(rf"{formats.SUBDOMAIN_PATTERN}/[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", 1000),
                "must be a domain and a path, as in example.com/ingress",
            ),
        ),
        "parameters": shape(
            {"scope": one_of("Cluster", "Namespace"), "namespace": formats.DNS_LABEL},
            _REFERENCE,
            only_when("scope", "Namespace", "namespace", required=True),
        ),
    },
    required=("controller",),
)

KINDS = {
    "Ingress": Kind(check=shape({"spec": _INGRESS}, on_create(_names_one_class))),
    "IngressClass": Kind(check=shape({"spec": _CLASS}), update=[immutable("spec.controller")]),
}
