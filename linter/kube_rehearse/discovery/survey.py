"""Every apply that the repository in the working directory seems to have."""

import json
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath
from typing import NamedTuple

from kube_rehearse.discovery.argo import APPLICATION_SET, argo_targets
from kube_rehearse.discovery.declarations import Declaration, read_declarations
from kube_rehearse.discovery.flux import flux_targets
from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.obstacles import obstacle_of
from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.discovery.repository import Repository, folder_of
from kube_rehearse.discovery.undeclared import undeclared_targets
from kube_rehearse.manifests.gitops.applications import APPLICATION_KINDS

_SETS = "ApplicationSets are not expanded; the folders that they use become targets of their own"
_FEWEST_TO_JUDGE_BY = 5


class Survey(NamedTuple):
    targets: list[Proposal]
    left_out: list[Proposal]
    unread: dict[str, list[str]]
    """What may declare more applies, by the reason that it was not read."""


def survey() -> Survey:
    repository = Repository()
    kustomizations = Kustomizations(repository.kustomizations)
    found = read_declarations(repository, kustomizations)
    declared = argo_targets(repository, found) | flux_targets(repository, found)
    _tell_apart_in_origin(declared)
    proposals = _without_repeats(declared)
    sets = sorted({one.id.name for one in found.by_kind[APPLICATION_SET]})
    taken = {path for proposal in proposals for path in proposal.paths}
    applier = "argocd" if sets else _usual_applier(proposals, kustomizations)
    others = undeclared_targets(repository, kustomizations, taken, applier)
    if applier and not sets:
        _leave_out_unapplied(others, {one.origin for one in declared})
    proposals += others
    for proposal in proposals:
        proposal.obstacle = proposal.obstacle or obstacle_of(proposal, kustomizations)
    _name_uniquely(proposals)
    targets = [proposal for proposal in proposals if not proposal.obstacle]
    _settle_order(targets)
    unread: dict[str, list[str]] = {}
    for origin, reason in found.unreadable.items():
        unread.setdefault(reason, []).append(origin)
    if sets:
        unread[_SETS] = sets
    return Survey(targets, [proposal for proposal in proposals if proposal.obstacle], unread)


def _tell_apart_in_origin(declared: dict[Declaration, Proposal]) -> None:
    """`release` chooses among the applications of one origin, by name. One that is alone may get company."""
    kinds = Counter((one.origin, one.id.kind) for one in declared)
    names = Counter((one.origin, one.id.kind, one.id.name) for one in declared)
    for one, proposal in declared.items():
        if not proposal.keys:
            continue
        release = proposal.keys.setdefault("release", one.id.name)
        if kinds[one.origin, one.id.kind] == 1:
            continue
        if not one.id.name or names[one.origin, one.id.kind, one.id.name] > 1:
            proposal.obstacle = "its name does not tell it from the others that are declared with it"
        elif release != one.id.name:
            proposal.obstacle = "`release` cannot be both its name and its Helm releaseName"


def _without_repeats(declared: dict[Declaration, Proposal]) -> list[Proposal]:
    """Clusters that are given the very same application need one rehearsal between them."""
    firsts: dict[str, Proposal] = {}
    standing_for = {}
    for one, proposal in declared.items():
        earlier = [other.paths for other in proposal.after]
        likeness = json.dumps([one.body, proposal.paths, earlier], sort_keys=True)
        standing_for[proposal] = firsts.setdefault(likeness, proposal)
    for proposal in firsts.values():
        proposal.after = list(dict.fromkeys(standing_for[other] for other in proposal.after))
    return list(firsts.values())


def _usual_applier(declared: list[Proposal], kustomizations: Kustomizations) -> str | None:
    """The controller that applies most of the repository, if there is one."""
    for applier, source in zip(APPLICATION_KINDS, (Source.ARGO, Source.FLUX), strict=True):
        its = sum(proposal.source is source and bool(proposal.paths) for proposal in declared)
        if 2 * its > max(len(declared), len(kustomizations.leaves)) and its >= _FEWEST_TO_JUDGE_BY:
            return applier
    return None


def _leave_out_unapplied(undeclared: list[Proposal], origins: set[str]) -> None:
    """Where a controller applies nearly everything, the rest is mostly retired apps and stray patches."""
    first_applied = origins | set(map(folder_of, origins))
    for proposal in undeclared:
        if first_applied.isdisjoint(proposal.paths):
            proposal.obstacle = proposal.obstacle or "no Application or Flux Kustomization applies it"


def _name_uniquely(proposals: list[Proposal]) -> None:
    """Applications with one name are told apart by the parts of their origins that differ."""
    by_name = defaultdict(list)
    for proposal in proposals:
        by_name[proposal.name or "unnamed"].append(proposal)
    used: set[str] = set()
    for name, alike in by_name.items():
        origins = {one: PurePosixPath(one.keys.get("application", "")).parts for one in alike if one.keys}
        for proposal, parts in origins.items():
            own = [part for part in parts if not all(part in others for others in origins.values())]
            wanted = "/".join([*(part.removesuffix(".yaml") for part in own), name])
            proposal.name, number = wanted, 1
            while proposal.name in used:
                number += 1
                proposal.name = f"{wanted}-{number}"
            used.add(proposal.name)


def _settle_order(targets: list[Proposal]) -> None:
    """`after` can name only targets, and no circle of them."""
    for target in targets:
        if absent := [other.name for other in target.after if other.obstacle]:
            target.remarks.append(f"It also depends on what is left out: {', '.join(absent)}.")
            target.after = [other for other in target.after if not other.obstacle]
    while True:
        try:
            TopologicalSorter({target: target.after for target in targets}).prepare()
            return
        except CycleError as error:
            first, second = error.args[1][:2]
            second.after.remove(first)
            second.remarks.append(
                f"It also depends on {first.name}, in a circle that Flux never gets out of."
            )
