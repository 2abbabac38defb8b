"""Pod, PodTemplate and ReplicationController."""

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.builtin.checks import NOT_NEGATIVE, all_of, each, on_create, shape
from kube_rehearse.server.builtin.pods import creation, defaults, spec, updates
from kube_rehearse.server.builtin.pods.annotations import check_annotations
from kube_rehearse.server.builtin.pods.gates import strip_disabled
from kube_rehearse.server.builtin.pods.security import UNPADDED
from kube_rehearse.server.builtin.registry import Defaulter, Kind, in_turn
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.unknowns import known_map, unless_unknown


def _default_controller(controller: Json, _version: KubeVersion) -> None:
    controller["metadata"] = defaults.with_template_labels(controller)
    if isinstance(own := controller["spec"], Unknown):
        return
    labels = unless_unknown(None, known_map, own, "template", "metadata", "labels")
    if labels != {}:
        controller["spec"] = {"selector": labels or Unknown("(the template's labels)"), **own}


def _selects_own_pods(own: Json, path: FieldPath, review: Review) -> None:
    if "selector" in own and "template" in own:
        spec.check_selection({"matchLabels": own["selector"]}, own, path, review)


def _waits_for_scheduling(own: Json, path: FieldPath, review: Review) -> None:
    if "nodeName" in own and "schedulingGates" in own:
        review.refuse((*path, "nodeName"), "cannot be set while there are schedulingGates")


def _volumes_fit_pod(own: Json, path: FieldPath, review: Review) -> None:
    volumes = own.get("volumes", ())
    name = review.new["metadata"].get("name")
    made = {f"{name}-{volume['name']}" for volume in volumes if "ephemeral" in volume}
    for index, volume in enumerate(volumes):
        if "image" in volume and "reference" not in volume["image"]:
            review.require((*path, "volumes", index, "image", "reference"))
        if dig(volume, "persistentVolumeClaim", "claimName") in made:
            place = (*path, "volumes", index, "persistentVolumeClaim", "claimName")
            review.refuse(place, "is the claim that an ephemeral volume of this Pod makes")


_IMAGES = each(shape({"image": UNPADDED}))
_POD_SPEC = all_of(
    spec.pod_spec(ephemeralContainers=on_create(spec.NO_EPHEMERAL_CONTAINERS)),
    shape(
        {"containers": _IMAGES, "initContainers": _IMAGES},
        _volumes_fit_pod,
        on_create(_waits_for_scheduling),
    ),
)
_CONTROLLER_SPEC = shape(
    {
        "replicas": NOT_NEGATIVE,
        "minReadySeconds": NOT_NEGATIVE,
        "template": spec.template(spec.pod_spec(**spec.ALWAYS_RUNNING)),
    },
    _selects_own_pods,
    spec.disks_can_be_shared,
    required=("selector", "template"),
)

KINDS = {
    "Pod": Kind(
        shape({"spec": _POD_SPEC}, check_annotations),
        [updates.check_fixed_annotations, updates.check_pod_update],
        prepare=in_turn(strip_disabled("spec"), creation.prepare_new_pod),
    ),
    "PodTemplate": Kind(
        shape({"template": spec.template(spec.pod_spec())}), prepare=strip_disabled("template", "spec")
    ),
    "ReplicationController": Kind(
        shape({"spec": _CONTROLLER_SPEC}), prepare=strip_disabled("spec", "template", "spec")
    ),
}

DEFAULTERS: dict[str, Defaulter] = {
    "Pod": defaults.default_pod,
    "PodSpec": defaults.default_pod_spec,
    "Container": defaults.default_container,
    "EphemeralContainer": defaults.default_container,
    "Volume": defaults.default_volume,
    "ImageVolumeSource": defaults.default_image_volume,
    "ReplicationController": _default_controller,
}
