"""What a PersistentVolumeClaim asks for, wherever it is written."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import before, each, holds, one_of, shape, since, when
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differs

ACCESS_MODES = each(
    one_of("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"),
    holds(
        lambda modes: "ReadWriteOncePod" not in modes or len(set(modes)) == 1,
        "cannot have ReadWriteOncePod with another mode",
    ),
    before(
        (1, 27),
        holds(
            lambda modes: "ReadWriteOncePod" not in modes,
            "cannot have ReadWriteOncePod before Kubernetes 1.27",
        ),
    ),
)
CLASS_NAME = when(bool, formats.DNS_SUBDOMAIN)

_SOURCE = shape(
    {"apiGroup": since((1, 29), CLASS_NAME), "namespace": when(bool, formats.DNS_LABEL)},
    holds(
        lambda source: source.get("apiGroup") or source["kind"] == "PersistentVolumeClaim",
        "must have an apiGroup unless its kind is PersistentVolumeClaim",
    ),
    required=("name", "kind"),
)


def _asks_for_storage(spec: Json, path: FieldPath, review: Review) -> None:
    if spec["resources"].get("requests", {}).get("storage") is None:
        review.require((*path, "resources", "requests", "storage"))


def _sources_agree(spec: Json, path: FieldPath, review: Review) -> None:
    if "dataSource" in spec and "dataSourceRef" in spec:
        if spec["dataSourceRef"].get("namespace"):
            review.refuse((*path, "dataSource"), "cannot be set when dataSourceRef has a namespace")
        elif any(
            differs(spec["dataSource"].get(key), spec["dataSourceRef"].get(key))
            for key in ("apiGroup", "kind", "name")
        ):
            review.refuse((*path, "dataSource"), "must be the same as dataSourceRef")


CLAIM_SPEC = shape(
    {
        "accessModes": ACCESS_MODES,
        "selector": formats.LABEL_SELECTOR,
        "resources": shape({"requests": shape({"storage": formats.POSITIVE_QUANTITY})}),
        "storageClassName": CLASS_NAME,
        "volumeAttributesClassName": CLASS_NAME,
        "volumeMode": one_of("Block", "Filesystem"),
        "dataSource": _SOURCE,
        "dataSourceRef": _SOURCE,
    },
    _asks_for_storage,
    _sources_agree,
    required=("accessModes",),
)
