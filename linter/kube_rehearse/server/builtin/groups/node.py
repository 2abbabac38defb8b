"""RuntimeClasses."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, without
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import all_of, shape, unique
from kube_rehearse.server.builtin.pods.affinity import TOLERATIONS
from kube_rehearse.server.builtin.pods.resources import OVERHEAD
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import immutable


def _tolerations_differ(tolerations: list[Json], path: FieldPath, review: Review) -> None:
    unique()([frozenset(without(one, "tolerationSeconds").items()) for one in tolerations], path, review)


_CLASS = shape(
    {
        "handler": formats.DNS_LABEL,
        "overhead": shape({"podFixed": OVERHEAD}),
        "scheduling": shape(
            {"nodeSelector": formats.LABELS, "tolerations": all_of(TOLERATIONS, _tolerations_differ)}
        ),
    },
    required=("handler",),
)

KINDS = {"RuntimeClass": Kind(check=_CLASS, update=[immutable("handler")], plain_finalizers=True)}
