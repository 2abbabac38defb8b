"""CertificateSigningRequests."""

import binascii

from kube_rehearse.model.values import Json, without
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import all_of, at_least, each, holds, one_of, shape, unique
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.groups.certificates import KEY_USAGES


def _keep_request(new: Json, old: Json | None, _context: Context) -> Json:
    """An update leaves the request as it is, with no error. On a create, the server says who asks."""
    spec = old["spec"] if old else without(new["spec"], "username", "uid", "groups", "extra")
    return {**new, "spec": spec}


def _is_signer(text: str) -> bool:
    domain, _, name = text.partition("/")
    return "." in domain and formats.is_dns_subdomain(domain) and formats.is_dns_subdomain(name)


_FIELDS = {
    "request": holds(
        lambda text: b"-----BEGIN CERTIFICATE REQUEST-----" in binascii.a2b_base64(text),
        "must hold a certificate request in PEM form",
    ),
    "signerName": all_of(
        holds(_is_signer, "must be a domain and a name, as in example.com/signer"),
        holds("kubernetes.io/legacy-unknown".__ne__, "must not be the legacy signer"),
    ),
    "usages": each(one_of(*KEY_USAGES), unique()),
}

KINDS = {
    "CertificateSigningRequest": Kind(
        check=shape({"spec": shape({**_FIELDS, "expirationSeconds": at_least(600)}, required=_FIELDS)}),
        name=formats.PATH_SEGMENT,
        prepare=_keep_request,
    )
}
