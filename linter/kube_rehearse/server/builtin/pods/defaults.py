"""The defaults of pods that depend on other fields."""

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.values import Json, Unknown, dig_map
from kube_rehearse.server.builtin.formats import matcher
from kube_rehearse.server.builtin.pods import resources

CONTAINER_LISTS = ("initContainers", "containers")

_HOST = (
    r"(?:[a-zA-Z0-9]+(?:-+[a-zA-Z0-9]+)*(?:\.[a-zA-Z0-9]+(?:-+[a-zA-Z0-9]+)*)*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?"
)
_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_DIGEST = r"@(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})"
_is_latest = matcher(
    rf"(?![a-f0-9]{{64}}$)(?:{_HOST}/)?{_COMPONENT}(?:/{_COMPONENT})*(?::latest(?:{_DIGEST})?)?", 500
)


def _may_be_latest(image: str) -> bool:
    return ":latest" in image or ":" not in image.rpartition("/")[2]


def _pull_policy(image: str) -> str:
    """An image whose name does not parse counts as pinned."""
    if isinstance(image, Unknown):
        return Unknown("IfNotPresent")
    return "Always" if _may_be_latest(image) and _is_latest(image) else "IfNotPresent"


def default_container(container: Json, _version: KubeVersion) -> None:
    if "imagePullPolicy" not in container:
        container["imagePullPolicy"] = _pull_policy(container.get("image", ""))


def default_volume(volume: Json, _version: KubeVersion) -> None:
    if len(volume) == 1:
        volume["emptyDir"] = {}


def default_image_volume(source: Json, _version: KubeVersion) -> None:
    source.setdefault("pullPolicy", _pull_policy(source.get("reference", "")))


def default_pod_spec(spec: Json, version: KubeVersion) -> None:
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account
    if version < (1, 28):
        _default_host_ports(spec)


def default_pod(pod: Json, version: KubeVersion) -> None:
    """What a Pod gets and a template does not."""
    spec = pod["spec"] = {"enableServiceLinks": True, **pod["spec"]}
    for key in CONTAINER_LISTS:
        if key in spec:
            spec[key] = [_with_requests(container) for container in spec[key]]
    _default_host_ports(spec)
    if version >= (1, 27) and spec["terminationGracePeriodSeconds"] < 0:
        spec["terminationGracePeriodSeconds"] = 1
    if spec.get("resources"):
        spec["resources"] = _with_pod_totals(spec["resources"], spec)


def _with_pod_totals(own: Json, spec: Json) -> Json:
    requests = own.get("requests", {})
    pages = resources.total_requests(spec, "limits")
    limits = {
        name: pages[name] for name in pages if name.startswith(resources.HUGE_PAGES) and name not in requests
    }
    limits |= own.get("limits", {})
    if not limits:
        return own
    totals = {
        name: total for name, total in resources.total_requests(spec).items() if name in ("cpu", "memory")
    }
    supported = {name: amount for name, amount in limits.items() if resources.is_pod_level(name)}
    return {**own, "limits": limits, "requests": supported | totals | requests}


def _with_requests(container: Json) -> Json:
    own = container["resources"]
    if "limits" not in own:
        return container
    return {**container, "resources": {**own, "requests": {**own["limits"], **own.get("requests", {})}}}


def _default_host_ports(spec: Json) -> None:
    if spec.get("hostNetwork") is True:
        for key in CONTAINER_LISTS:
            if key in spec:
                spec[key] = [_with_host_ports(container) for container in spec[key]]


def _with_host_ports(container: Json) -> Json:
    if "ports" not in container:
        return container
    return {
        **container,
        "ports": [{"hostPort": port["containerPort"], **port} for port in container["ports"]],
    }


def with_template_labels(workload: Json) -> Json:
    """The metadata of a Job or ReplicationController, which has its template's labels if it has none."""
    metadata: Json = workload["metadata"]
    labels = dig_map(workload, "spec", "template", "metadata", "labels")
    return {**metadata, "labels": labels} if labels and "labels" not in metadata else metadata
