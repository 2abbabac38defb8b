"""What a container says that must agree with the rest of its pod."""

from collections.abc import Callable, Collection

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.builtin.pods.security import each_container
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.unknowns import known_maps

_CLAIM_SOURCES = {"persistentVolumeClaim", "ephemeral"}


def names_are_distinct(spec: Json, path: FieldPath, review: Review) -> None:
    seen = set()
    for container, place in each_container(spec, path):
        if container["name"] and container["name"] in seen:
            review.refuse((*place, "name"), "is the name of another container too")
        seen.add(container["name"])


def _lacking(names: Collection[str]) -> Callable[[str], bool]:
    """A test of whether a name is certainly none of these."""
    unknown = [name for name in names if isinstance(name, Unknown)]
    return lambda name: bool(name) and name not in names and not any(one.could_be(name) for one in unknown)


def volumes_exist(spec: Json, path: FieldPath, review: Review) -> None:
    volumes = {volume["name"]: volume for volume in spec.get("volumes", ())}
    for claim in known_maps(review.new, "spec", "volumeClaimTemplates"):
        volumes[claim["metadata"].get("name", "")] = {"persistentVolumeClaim": {}}
    is_missing = _lacking(volumes)
    for container, place in each_container(spec, path):
        for key in ("volumeMounts", "volumeDevices"):
            for index, use in enumerate(container.get(key, ())):
                name = use["name"]
                if is_missing(name):
                    review.refuse((*place, key, index, "name"), "is not one of the pod's volumes")
                elif key == "volumeDevices" and name in volumes and _CLAIM_SOURCES.isdisjoint(volumes[name]):
                    review.refuse((*place, key, index, "name"), "must be a volume that comes from a claim")


def claims_exist(spec: Json, path: FieldPath, review: Review) -> None:
    is_missing = _lacking({claim["name"] for claim in spec.get("resourceClaims", ())})
    for container, place in each_container(spec, path):
        for index, claim in enumerate(container["resources"].get("claims", ())):
            if is_missing(claim["name"]):
                review.refuse(
                    (*place, "resources", "claims", index, "name"), "is not one of the pod's resourceClaims"
                )


def host_ports_fit(spec: Json, path: FieldPath, review: Review) -> None:
    """Init containers run one at a time, so each has the host's ports to itself."""
    shared: set[tuple[object, ...]] = set()
    for container, place in each_container(spec, path):
        is_init = place[-2] == "initContainers"
        taken = set() if is_init else shared
        for index, port in enumerate(container.get("ports", ())):
            if "hostPort" not in port or isinstance(port["containerPort"], Unknown):
                continue
            address = (port["protocol"], port.get("hostIP"), port["hostPort"])
            at = (*place, "ports", index, "hostPort")
            if address in taken:
                review.refuse(at, "is taken by an earlier port")
            elif (
                spec.get("hostNetwork") is True and not is_init and port["hostPort"] != port["containerPort"]
            ):
                review.refuse(at, "must equal containerPort when hostNetwork is true")
            taken.add(address)


def timings_fit(spec: Json, path: FieldPath, review: Review) -> None:
    for container, place in each_container(spec, path):
        for hook in container.get("lifecycle", ()):
            seconds = dig(container, "lifecycle", hook, "sleep", "seconds")
            if seconds is not None and seconds > spec["terminationGracePeriodSeconds"]:
                at = (*place, "lifecycle", hook, "sleep", "seconds")
                review.refuse(at, "must not be more than terminationGracePeriodSeconds")
        for index, policy in enumerate(container.get("resizePolicy", ())):
            if spec["restartPolicy"] == "Never" and policy["restartPolicy"] == "RestartContainer":
                at = (*place, "resizePolicy", index, "restartPolicy")
                review.refuse(at, "must be NotRequired when the pod's restartPolicy is Never")
