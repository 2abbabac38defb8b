"""What the state shows of the server's flags for Services, which no API reports."""

from collections.abc import Iterator

from kube_rehearse.model.objects import SERVICE, ObjectId
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.values import dig, dig_list
from kube_rehearse.server.builtin.addresses import family_of

HEADLESS = "None"
FAMILIES = ("IPv4", "IPv6")
USUAL_NODE_PORTS = range(30000, 32768)
SERVICE_CIDR = ("networking.k8s.io", "ServiceCIDR")
_OWN_RANGE = ObjectId(*SERVICE_CIDR, None, "kubernetes")
_MOST_SERVICES_READ = 100


def has_usual_flags(state: ClusterState) -> bool:
    """A dump that is declared complete stands for a server with no setting but those that it shows."""
    return state.complete and state.basis is Basis.SNAPSHOT and state.served is None


def service_ranges(state: ClusterState) -> list[str]:
    """Empty if they are not known. A base revision lacks the range that the server makes for itself."""
    ranges = state.of_kind(SERVICE_CIDR)
    if _OWN_RANGE not in ranges or not state.covers(Scope(*SERVICE_CIDR)):
        return []
    ordered = sorted(ranges, key=lambda key: key != _OWN_RANGE)
    return [
        cidr for key in ordered for cidr in dig_list(ranges[key], "spec", "cidrs") if isinstance(cidr, str)
    ]


def families_of_cluster(state: ClusterState) -> Iterator[str]:
    """The default one first, and with repeats. None at all if they are not known."""
    if ranges := service_ranges(state):
        yield from filter(None, map(family_of, ranges))
    elif has_usual_flags(state):
        in_use = (
            family
            for service in state.table.sample_of(SERVICE, _MOST_SERVICES_READ).values()
            if dig(service, "spec", "clusterIP") != HEADLESS
            for family in dig_list(service, "spec", "ipFamilies")
            if family in FAMILIES
        )
        yield next(in_use, FAMILIES[0])
        yield from in_use
