"""Requests and limits."""

from collections import defaultdict
from fractions import Fraction
from functools import lru_cache

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, UnknownValueError, dig_map
from kube_rehearse.model.workloads import containers_of
from kube_rehearse.server.builtin import formats, quantities
from kube_rehearse.server.builtin.checks import all_of, each, entries, forbidden, holds, shape, unique
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.unknowns import known, known_map, known_maps

HUGE_PAGES = "hugepages-"
_STANDARD = ("cpu", "memory", "ephemeral-storage")


def is_native(name: str) -> bool:
    return "/" not in name or "kubernetes.io/" in name


def is_extended(name: str) -> bool:
    """Whether a resource is a third party's, such as `nvidia.com/gpu`."""
    return (
        not is_native(name)
        and not name.startswith("requests.")
        and formats.is_qualified_name(f"requests.{name}")
    )


def is_pod_level(name: str) -> bool:
    return name in ("cpu", "memory") or name.startswith(HUGE_PAGES)


def is_container_resource(name: str) -> bool:
    if not formats.is_qualified_name(name):
        return False
    if "/" not in name:
        return name in _STANDARD or name.startswith(HUGE_PAGES)
    return is_native(name) or is_extended(name)


RESOURCE_NAME = holds(
    is_container_resource, "must be cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain"
)


def amount_of(quantity: str) -> Fraction:
    amount = None if isinstance(quantity, Unknown) else quantities.parse(quantity)
    if amount is None:
        raise UnknownValueError
    return amount


def amounts_in(holder: Json, *path: str) -> dict[str, Fraction]:
    """The list of resources at a path."""
    return {name: amount_of(quantity) for name, quantity in known_map(holder, *path).items()}


@lru_cache(maxsize=4096)
def _exceeds(request: str, limit: str) -> bool:
    return amount_of(request) > amount_of(limit)


def _amounts(listed: Json, path: FieldPath, review: Review) -> None:
    for name, quantity in listed.items():
        if isinstance(quantity, Unknown) or (name in _STANDARD and quantity[0] != "-"):
            continue
        place, amount = (*path, name), amount_of(quantity)
        RESOURCE_NAME(name, place, review)
        formats.NOT_NEGATIVE_QUANTITY(quantity, place, review)
        if is_extended(name) and amount.denominator != 1:
            review.refuse(place, "must be a whole number")
        elif name.startswith(HUGE_PAGES):
            page = quantities.parse(name.removeprefix(HUGE_PAGES))
            if not page or page < 0 or page.denominator != 1 or -(-amount // 1) % page:
                review.refuse(place, "must be a whole number of pages")


def _requests_fit_limits(resources: Json, path: FieldPath, review: Review) -> None:
    limits = resources.get("limits", {})
    for name, request in resources.get("requests", {}).items():
        limit = limits.get(name)
        if isinstance(request, Unknown) or isinstance(limit, Unknown):
            continue
        if is_native(name) and not name.startswith(HUGE_PAGES):
            if limit is not None and _exceeds(request, limit):
                review.refuse((*path, "requests", name), f"must not be more than the limit of {limit}")
        elif limit is None:
            review.refuse((*path, "requests", name), "needs an equal limit, as it cannot be overcommitted")
        elif amount_of(request) != amount_of(limit):
            review.refuse((*path, "requests", name), f"must equal the limit of {limit}")


def _huge_pages_have_company(resources: Json, path: FieldPath, review: Review) -> None:
    names = {**resources.get("limits", {}), **resources.get("requests", {})}
    if "cpu" not in names and "memory" not in names and any(name.startswith(HUGE_PAGES) for name in names):
        review.refuse(path, "must have cpu or memory along with huge pages")


def _claims_are_distinct(claims: list[Json], path: FieldPath, review: Review) -> None:
    whole = {claim["name"] for claim in claims if "request" not in claim}
    for index, claim in enumerate(claims):
        if "request" in claim and claim["name"] in whole:
            review.refuse((*path, index), "names a claim that is also used whole")


_CLAIMS = each(
    shape({"request": formats.DNS_LABEL}, required=("name",)), unique("name", "request"), _claims_are_distinct
)
_RULES = (_requests_fit_limits, _huge_pages_have_company)
RESOURCES = shape({"limits": _amounts, "requests": _amounts, "claims": _CLAIMS}, *_RULES)
OVERHEAD = all_of(
    _amounts, lambda listed, path, review: _huge_pages_have_company({"limits": listed}, path, review)
)

_POD_AMOUNTS = all_of(_amounts, entries(holds(is_pod_level, "must be cpu, memory or hugepages-<size>")))
POD_RESOURCES = shape(
    {"limits": _POD_AMOUNTS, "requests": _POD_AMOUNTS, "claims": forbidden("can be set only on a container")},
    *_RULES,
)


def peak_amounts(spec: Json, *sides: str) -> dict[str, Fraction]:
    """What the containers need at their peak: all that run together, or the greediest init container.

    Where several sides are given, a later one wins.
    """
    running: dict[str, Fraction] = defaultdict(Fraction)
    peak: dict[str, Fraction] = defaultdict(Fraction)
    for stays, key in ((False, "initContainers"), (True, "containers")):
        for container in known_maps(spec, key):
            own = {name: n for side in sides for name, n in amounts_in(container, "resources", side).items()}
            for name, amount in own.items():
                needed = running[name] + amount
                peak[name] = max(peak[name], needed)
                if stays or known(container, "restartPolicy") == "Always":
                    running[name] = needed
    return dict(peak)


def total_requests(spec: Json, side: str = "requests") -> dict[str, str]:
    """The same as text, with a binary suffix if a container uses one."""
    listed = [dig_map(container, "resources", side) for container in containers_of(spec)]
    return {
        name: quantities.written(amount, binary=any(own.get(name, "").endswith("i") for own in listed))
        for name, amount in peak_amounts(spec, side).items()
    }


def containers_fit_pod(spec: Json, path: FieldPath, review: Review) -> None:
    if "resources" not in spec:
        return
    requests, limits = (spec["resources"].get(side, {}) for side in ("requests", "limits"))
    for name, total in total_requests(spec).items():
        if name in requests and amount_of(total) > amount_of(requests[name]):
            review.refuse(
                (*path, "resources", "requests", name), f"must cover the containers' total of {total}"
            )
    for name, total in total_requests(spec, "limits").items():
        if name.startswith(HUGE_PAGES) and name in limits and amount_of(total) > amount_of(limits[name]):
            review.refuse(
                (*path, "resources", "limits", name), f"must cover the containers' total of {total}"
            )
    for index, container in enumerate(spec.get("containers", ())):
        for name, limit in container["resources"].get("limits", {}).items():
            if name in limits and amount_of(limit) > amount_of(limits[name]):
                place = (*path, "containers", index, "resources", "limits", name)
                review.refuse(place, f"must not be more than the pod's limit of {limits[name]}")
