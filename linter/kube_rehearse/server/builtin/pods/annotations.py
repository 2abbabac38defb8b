"""The annotations on a pod that the server reads."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.pods.security import each_container
from kube_rehearse.server.builtin.pods.volumes import RELATIVE_PATH
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differs

APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
MIRROR = "kubernetes.io/config.mirror"
_SECCOMP_POD = "seccomp.security.alpha.kubernetes.io/pod"
_SECCOMP_CONTAINER = "container.seccomp.security.alpha.kubernetes.io/"
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_PROFILE_TYPES = {
    "runtime/default": "RuntimeDefault",
    "docker/default": "RuntimeDefault",
    "unconfined": "Unconfined",
}
_is_cost = formats.matcher(r"0|-[0-9]+|[1-9][0-9]*", 20)


def profile_of(annotation: str) -> Json | None:
    """The seccomp or AppArmor profile that an annotation stands for."""
    if annotation.startswith("localhost/"):
        return {"type": "Localhost", "localhostProfile": annotation.removeprefix("localhost/")}
    return {"type": _PROFILE_TYPES[annotation]} if annotation in _PROFILE_TYPES else None


def check_annotations(pod: Json, path: FieldPath, review: Review) -> None:
    """Takes a Pod or a template."""
    for key, value in pod["metadata"].get("annotations", {}).items():
        if isinstance(value, Unknown):
            continue
        place = (*path, "metadata", "annotations", key)
        if key.startswith(APP_ARMOR):
            _check_app_armor(key.removeprefix(APP_ARMOR), value, pod["spec"], place, review)
        elif key == _SECCOMP_POD or key.startswith(_SECCOMP_CONTAINER):
            _check_seccomp(key, value, pod["spec"], place, review)
        elif key == _DELETION_COST and not (_is_cost(value) and -(2**31) <= int(value) < 2**31):
            review.refuse(place, "must be a whole number that fits in 32 bits")
        elif key == MIRROR and "nodeName" not in pod["spec"]:
            review.refuse(place, "needs spec.nodeName")


def _container_named(name: str, spec: Json) -> Json | None:
    containers = (container for container, _ in each_container(spec, ()))
    return next((one for one in containers if one["name"] == name or isinstance(one["name"], Unknown)), None)


def _check_app_armor(name: str, value: str, spec: Json, place: FieldPath, review: Review) -> None:
    container = _container_named(name, spec)
    if container is None:
        review.refuse(place, "names no container of this pod")
    elif value == "docker/default" or (value and not profile_of(value)):
        review.refuse(place, "must be runtime/default, unconfined or localhost/<profile>")
    elif dig(spec, "os", "name") != "windows":
        field = dig(container, "securityContext", "appArmorProfile")
        if field is None and review.new.get("kind") != "Pod":
            field = dig(spec, "securityContext", "appArmorProfile")
        _check_agreement(value, field, "appArmorProfile", place, review)


def _check_seccomp(key: str, value: str, spec: Json, place: FieldPath, review: Review) -> None:
    if profile_of(value) is None:
        review.refuse(place, "must be runtime/default, docker/default, unconfined or localhost/<path>")
        return
    RELATIVE_PATH(value.removeprefix("localhost/"), place, review)
    holder = spec if key == _SECCOMP_POD else _container_named(key.removeprefix(_SECCOMP_CONTAINER), spec)
    _check_agreement(value, dig(holder, "securityContext", "seccompProfile"), "seccompProfile", place, review)


def _check_agreement(value: str, field: Json | None, name: str, place: FieldPath, review: Review) -> None:
    kind = review.new.get("kind")
    is_exempt = (kind == "Pod" and review.old is not None) or (
        kind == "StatefulSet" and review.version < (1, 34)
    )
    if field is not None and not is_exempt and differs(field, profile_of(value)):
        review.refuse(place, f"must agree with securityContext.{name}")
