"""A target for each Flux Kustomization."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.discovery.declarations import Declaration, Declarations, own_sources
from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.discovery.repository import Repository, lineage
from kube_rehearse.manifests.gitops.applications import APPLICATION_KINDS
from kube_rehearse.model.values import Placeholder, dig_list, dig_map, dig_maps, dig_text

_GIT_REPOSITORY = ("source.toolkit.fluxcd.io", "GitRepository")


def flux_targets(repository: Repository, found: Declarations) -> dict[Declaration, Proposal]:
    declarations = found.by_kind[APPLICATION_KINDS["flux"]]
    urls = {one.id.name: dig_text(one.body, "spec", "url") for one in found.by_kind[_GIT_REPOSITORY]}
    parents = {repository.from_top(dig_text(one.body, "spec", "path")): one for one in declarations}
    uses = {one: (_source(one, urls), _path(one, parents)) for one in declarations}
    own = own_sources(repository, uses.values())
    proposals = {
        one: _proposal(repository, one, path, is_own=source in own) for one, (source, path) in uses.items()
    }
    by_name = defaultdict(list)
    for one in declarations:
        by_name[one.id.name].append(one)
    for one, proposal in proposals.items():
        proposal.after = [proposals[other] for other in _dependencies(one, by_name)]
    return proposals


def _source(declaration: Declaration, urls: dict[str, str]) -> str:
    kind, name = (dig_text(declaration.body, "spec", "sourceRef", key) for key in ("kind", "name"))
    return (kind == _GIT_REPOSITORY[1] and urls.get(name)) or f"{kind} {name}"


def _path(declaration: Declaration, parents: dict[str | None, Declaration]) -> str:
    """With the variables that the Kustomization which applies this one fills in."""
    parent = next((parents[path] for path in lineage(declaration.origin) if path in parents), None)
    variables = dig_map(parent and parent.body, "spec", "postBuild", "substitute")
    return Placeholder.VARIABLE.sub(
        lambda match: dig_text(variables, match[0][2:-1]) or match[0],
        dig_text(declaration.body, "spec", "path"),
    )


def _proposal(repository: Repository, declaration: Declaration, path: str, *, is_own: bool) -> Proposal:
    proposal = Proposal(Source.FLUX, declaration.id.name)
    folder = repository.from_top(path)
    if Placeholder.VARIABLE.search(path):
        proposal.obstacle = "its path has a variable that is filled in elsewhere"
    elif not is_own:
        proposal.obstacle = "its source does not seem to be this repository"
    elif folder is None:
        proposal.obstacle = "its path is not here"
    else:
        proposal.keys = {"files": [folder], "applier": "flux", "application": declaration.origin}
        components = (str(component) for component in dig_list(declaration.body, "spec", "components"))
        proposal.paths = [folder, *(posixpath.normpath(posixpath.join(folder, one)) for one in components)]
    return proposal


def _dependencies(declaration: Declaration, by_name: dict[str, list[Declaration]]) -> Iterator[Declaration]:
    """Every cluster may have one of that name. The one that is declared nearest is this cluster's."""
    above = set(lineage(declaration.origin))
    for reference in dig_maps(declaration.body, "spec", "dependsOn"):
        namespace = dig_text(reference, "namespace") or declaration.id.namespace
        by_nearness = defaultdict(list)
        for other in by_name.get(dig_text(reference, "name"), ()):
            if namespace is None or other.id.namespace in (namespace, None):
                by_nearness[len(above.intersection(lineage(other.origin)))].append(other)
        if by_nearness and len(nearest := by_nearness[max(by_nearness)]) == 1:
            yield nearest[0]
