"""Whether the quotas of a namespace have room for a rollout, as its old pods leave and its new ones come."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from kube_rehearse.controllers.strategies import Rollout, strategy_path, surge_remedy
from kube_rehearse.controllers.volumes import claims_to_create
from kube_rehearse.model.display import count
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.stalls import Obstacle, Stall
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json
from kube_rehearse.server.admission.pod_resources import written
from kube_rehearse.server.admission.quotas import Charge, quota_charges

_REPLICAS: FieldPath = ("spec", "replicas")
Allowance = tuple[ObjectId, str]
"""A quota, and one of the resources that it limits."""


class Demand(NamedTuple):
    """What one pod of a workload is charged, before the apply and after it."""

    rollout: Rollout
    old: dict[Allowance, Charge]
    new: dict[Allowance, Charge]

    def held(self, allowance: Allowance) -> Fraction:
        """By the old pods. The quota's own count is lower if they were created before it."""
        charge = self.old.get(allowance)
        total = charge.asked * (self.rollout.running or 0) if charge else Fraction()
        return min(total, charge.used) if charge and charge.used is not None else total

    def growth(self, allowance: Allowance) -> Fraction:
        charge = self.new.get(allowance)
        return (charge.asked * self.rollout.wanted if charge else 0) - self.held(allowance)


def demand_of(rollout: Rollout, pod: Json | None, old_pod: Json | None, state: ClusterState) -> Demand:
    old, new = (
        {(charge.quota, charge.name): charge for charge in (quota_charges(state, one) if one else ())}
        for one in (old_pod, pod)
    )
    return Demand(rollout, old, new)


class QuotaRoom:
    """One namespace's quotas, and every workload that the apply writes or deletes there."""

    def __init__(self, demands: list[Demand], state: ClusterState) -> None:
        self._state = state
        self._demands = {demand.rollout.id: demand for demand in demands}
        self._freed: dict[Allowance, Fraction] = defaultdict(Fraction)
        for demand in demands:
            for allowance in demand.old:
                self._freed[allowance] += _freed_by(demand, allowance)

    def stalls(self, key: ObjectId) -> Iterator[Stall]:
        """At best: once the other workloads have shrunk, and before any of them grows."""
        demand = self._demands.get(key)
        if demand is None:
            return
        for allowance, charge in demand.new.items():
            if charge.asked and (stall := self._for_pods(demand, allowance, charge)):
                yield stall
                break
        yield from self._for_claims(demand.rollout)

    def overdrawn(self, stalled: set[ObjectId]) -> Iterator[tuple[Charge, list[ObjectId]]]:
        """Quotas with room for each of these workloads and not for all. The charge is what they add up to."""
        demands = [one for key, one in self._demands.items() if key not in stalled and one.rollout.lasts]
        for allowance, charge in {key: one for demand in demands for key, one in demand.new.items()}.items():
            growing = [one.rollout.id for one in demands if one.rollout.moments and one.growth(allowance) > 0]
            growth = sum((demand.growth(allowance) for demand in demands), Fraction())
            used = (
                sum((one.held(allowance) for one in demands), Fraction())
                if charge.used is None
                else charge.used
            )
            if len(growing) > 1 and used + growth > charge.hard:
                yield charge._replace(asked=growth, used=used), growing

    def _for_pods(self, demand: Demand, allowance: Allowance, charge: Charge) -> Stall | None:
        rollout, held = demand.rollout, demand.held(allowance)
        freed = self._freed[allowance] - _freed_by(demand, allowance)
        is_counted = charge.used is not None and rollout.running is not None
        others = max(Fraction(), (charge.used or 0) - held - freed) if is_counted else Fraction()
        each_old = held / rollout.running if rollout.running else 0
        for moment in (rollout.moments[-1], *rollout.moments):
            asked = moment.old * each_old + moment.new * charge.asked
            if others + asked <= charge.hard:
                continue
            first = rollout.moments[0]
            is_partial = others + first.old * each_old + charge.asked <= charge.hard
            if moment == rollout.moments[-1]:
                why, path = f"{count(sum(moment), 'pod')} would exceed {charge.quota}", _REPLICAS
                remedy = "raise the quota, or lower the pods' resources or their number"
            else:
                why, path = f"{charge.quota} has no room for {moment} at once", strategy_path(rollout.id)
                remedy = f"raise the quota; or {surge_remedy(rollout)}"
            amounts = amounts_of(charge._replace(asked=asked, used=others))
            return Stall(Obstacle.ADMISSION, why, remedy, path, charge.quota, is_partial, amounts)
        return None

    def _for_claims(self, rollout: Rollout) -> Iterator[Stall]:
        totals: dict[Allowance, Fraction] = defaultdict(Fraction)
        for index, claim in claims_to_create(rollout, self._state):
            for charge in quota_charges(self._state, claim):
                totals[charge.quota, charge.name] += charge.asked
                asked = totals[charge.quota, charge.name]
                if (charge.used or 0) + asked > charge.hard:
                    why = f"its new claims would exceed {charge.quota}"
                    amounts = amounts_of(charge._replace(asked=asked))
                    remedy = "raise the quota, or ask for fewer or smaller claims"
                    path = ("spec", "volumeClaimTemplates", index)
                    yield Stall(
                        Obstacle.ADMISSION, why, remedy, path, charge.quota, is_partial=True, amounts=amounts
                    )
                    return


def _freed_by(demand: Demand, allowance: Allowance) -> Fraction:
    return max(Fraction(), -demand.growth(allowance))


def amounts_of(charge: Charge) -> str:
    asked, used, hard = (
        written(one, charge.name) for one in (charge.asked, charge.used or Fraction(), charge.hard)
    )
    return f"{charge.name}: {asked} asked, {used} otherwise used, {hard} allowed"
