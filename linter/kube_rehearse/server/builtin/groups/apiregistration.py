"""APIServices."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_text, holds_unknown
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import between, shape
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review


def _named_after_its_api(service: Json, _path: FieldPath, review: Review) -> None:
    parts = [dig_text(service, "spec", key) for key in ("version", "group")]
    if not holds_unknown(service.get("spec")) and dig(service, "metadata", "name") != ".".join(parts):
        review.refuse(("metadata", "name"), "must be spec.version, a dot, and spec.group")
    if not parts[1] and parts[0] != "v1":
        review.require(("spec", "group"))


def _trust_fits_backend(spec: Json, path: FieldPath, review: Review) -> None:
    given = [key for key in ("caBundle", "insecureSkipTLSVerify") if spec.get(key)]
    if given and "service" not in spec:
        review.refuse((*path, given[0]), "cannot be set without service")
    elif len(given) > 1:
        review.refuse((*path, "insecureSkipTLSVerify"), "cannot be true together with caBundle")


_SPEC = shape(
    {
        "group": formats.DNS_SUBDOMAIN,
        "version": formats.DNS_1035_LABEL,
        "groupPriorityMinimum": between(1, 20000),
        "versionPriority": between(1, 1000),
        "service": shape({"port": formats.PORT_NUMBER}, required=("name", "namespace")),
    },
    _trust_fits_backend,
    required=("version", "groupPriorityMinimum", "versionPriority"),
)

KINDS = {
    "APIService": Kind(
        check=shape({"spec": _SPEC}, _named_after_its_api), name=formats.PATH_SEGMENT, plain_finalizers=True
    )
}
