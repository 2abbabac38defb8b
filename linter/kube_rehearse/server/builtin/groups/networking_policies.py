"""NetworkPolicies and Service ranges."""

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig_list
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.addresses import ONE_PER_FAMILY, check_cidr, network_of
from kube_rehearse.server.builtin.checks import at_most_items, at_most_one, each, holds, one_of, shape
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differs


def _default_policy_types(spec: Json, _version: KubeVersion) -> None:
    spec.setdefault("policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"])


def _range_ascends(port: Json, path: FieldPath, review: Review) -> None:
    if "endPort" not in port or isinstance(port.get("port"), Unknown):
        return
    if not isinstance(port.get("port"), int):
        review.refuse((*path, "endPort"), "may be set only when port is a number")
    elif port["endPort"] < port["port"]:
        review.refuse((*path, "endPort"), "must not be less than port")


def _exceptions_lie_inside(block: Json, path: FieldPath, review: Review) -> None:
    whole = network_of(block["cidr"])
    for index, part in enumerate(map(network_of, dig_list(block, "except"))):
        if whole and part and (part.network_address not in whole or part.prefixlen <= whole.prefixlen):
            review.refuse((*path, "except", index), "must be a smaller network inside cidr")


def _only_gains_a_family(new: Json, old: Json, review: Review) -> None:
    before, after = dig_list(old, "spec", "cidrs"), dig_list(new, "spec", "cidrs")
    if differs(before, after[: len(before)]):
        review.refuse_change(("spec", "cidrs"), "can only gain a network of the other family")


_PORT = shape(
    {"protocol": formats.PROTOCOL, "port": formats.PORT_NUMBER_OR_NAME, "endPort": formats.PORT_NUMBER},
    _range_ascends,
)
_PEER = shape(
    {
        "podSelector": formats.LABEL_SELECTOR,
        "namespaceSelector": formats.LABEL_SELECTOR,
        "ipBlock": shape(
            {"cidr": check_cidr, "except": each(check_cidr)}, _exceptions_lie_inside, required=("cidr",)
        ),
    },
    holds(bool, "must have podSelector, namespaceSelector or ipBlock"),
    at_most_one("ipBlock", "podSelector"),
    at_most_one("ipBlock", "namespaceSelector"),
)
_RULES = each(shape({"ports": each(_PORT), "from": each(_PEER), "to": each(_PEER)}))
_POLICY = shape(
    {
        "podSelector": formats.LABEL_SELECTOR,
        "ingress": _RULES,
        "egress": _RULES,
        "policyTypes": each(one_of("Ingress", "Egress"), at_most_items(2)),
    }
)
_SERVICE_RANGES = each(
    holds(lambda text: str(network_of(text)) == text != "None", "must be a network in its shortest form"),
    ONE_PER_FAMILY,
)

DEFAULTERS = {"NetworkPolicySpec": _default_policy_types}
KINDS = {
    "NetworkPolicy": Kind(check=shape({"spec": _POLICY})),
    "ServiceCIDR": Kind(
        check=shape({"spec": shape({"cidrs": _SERVICE_RANGES}, required=("cidrs",))}),
        update=[_only_gains_a_family],
    ),
}
