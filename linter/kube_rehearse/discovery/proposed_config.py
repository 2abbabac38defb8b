"""The clusters and targets that the repository in the working directory seems to have."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from kube_rehearse.discovery.files import Files, from_here
from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.obstacles import note_obstacle
from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.discovery.targets import proposed_targets
from kube_rehearse.engine.cluster_states import ClusterStates
from kube_rehearse.engine.followed_clusters import Repository
from kube_rehearse.following.paths import PathSet
from kube_rehearse.following.revision import follow
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import StateOptions, Target

_OFFLINE = Target(state=StateOptions(offline=True))
_FEWEST_APPLICATIONS_TO_JUDGE_BY = 5


class ProposedConfig(NamedTuple):
    entries: list[Proposal]
    left_out: list[Proposal]


class _Clusters(NamedTuple):
    proposals: list[Proposal]
    read: PathSet
    """The files and folders that their applications read."""
    applications: int


def propose_config() -> ProposedConfig:
    clusters, files = _clusters(), Files()
    kustomizations = Kustomizations(files.kustomizations)
    targets = proposed_targets(files, kustomizations, clusters.read)
    candidates = [target for target in targets if not target.obstacle]
    if clusters.applications >= max(_FEWEST_APPLICATIONS_TO_JUDGE_BY, len(candidates)):
        # Where a controller applies nearly everything, the rest is mostly retired apps and stray patches.
        for target in candidates:
            target.obstacle = "no Flux or Argo CD application applies it"
    else:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(partial(note_obstacle, kustomizations=kustomizations), candidates))
    proposals = [*clusters.proposals, *targets]
    _name_uniquely(proposals)
    return ProposedConfig(
        [one for one in proposals if not one.obstacle], [one for one in proposals if one.obstacle]
    )


def _clusters() -> _Clusters:
    """With the names and roots that `check` finds when there is no config file."""
    proposals, read, applications = [], set[str](), 0
    with ExitStack() as cleanup:
        repository = Repository(cleanup)
        work, known = repository.revision(_OFFLINE), ClusterStates(_OFFLINE, {}).known
        for cluster in work.clusters:
            roots = [from_here(work.tree, root) for root in cluster.roots]
            proposal = Proposal(Source.CLUSTER, cluster.name, {"root": roots if roots[1:] else roots[0]})
            if not all(roots):
                continue
            try:
                nodes = follow(cluster, work, None, known, use_cache=True).new.nodes.values()
            except CannotRunError as error:
                proposal.remarks.append(f"It could not be followed: {error}")
            else:
                read.update(path for node in nodes for path in node.application.paths)
                applications += sum(node.deploys for node in nodes)
            read.update(cluster.roots)
            proposals.append(proposal)
    return _Clusters(
        proposals, PathSet(filter(None, (from_here(work.tree, one) for one in read))), applications
    )


def _name_uniquely(proposals: list[Proposal]) -> None:
    used: set[str] = set()
    for proposal in proposals:
        wanted, number = proposal.name, 1
        while proposal.name in used:
            number += 1
            proposal.name = f"{wanted}-{number}"
        used.add(proposal.name)
