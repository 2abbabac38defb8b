"""A target for each Argo CD Application, with as much of its source's settings as a target's keys can say."""

import posixpath
import re
from fnmatch import fnmatchcase

from kube_rehearse.discovery.declarations import Declaration, Declarations, own_sources
from kube_rehearse.discovery.helm_values import as_set_arguments
from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.discovery.repository import Repository, folder_of, lineage
from kube_rehearse.manifests.gitops.applications import APPLICATION_KINDS, sources_of
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_text

APPLICATION_SET = ("argoproj.io", "ApplicationSet")
_ALTERNATIVES = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")


def argo_targets(repository: Repository, found: Declarations) -> dict[Declaration, Proposal]:
    declarations = found.by_kind[APPLICATION_KINDS["argocd"]]
    sources = (source for one in declarations for source in sources_of(one.body))
    own = own_sources(repository, ((dig_text(one, "repoURL"), dig_text(one, "path")) for one in sources))
    return {one: _proposal(repository, one, own) for one in declarations}


def _proposal(repository: Repository, declaration: Declaration, own: set[str]) -> Proposal:
    proposal = Proposal(Source.ARGO, declaration.id.name)
    sources = [one for one in sources_of(declaration.body) if "path" in one or "chart" in one]
    local = [one for one in sources if "path" in one and dig_text(one, "repoURL") in own]
    proposal.paths = [path for one in local if (path := repository.from_top(dig_text(one, "path")))]
    proposal.obstacle = _obstacle(repository, sources, local, proposal.paths)
    if proposal.obstacle:
        return proposal
    if _is_chart(repository, proposal.paths[0]):
        references = {
            f"${one.get('ref')}" for one in sources_of(declaration.body) if dig_text(one, "repoURL") in own
        }
        _add_chart(repository, proposal, local[0], references)
    else:
        for source, folder in zip(local, proposal.paths, strict=True):
            _add_folder(repository, proposal, source, folder)
    proposal.keys |= {"applier": "argocd", "application": declaration.origin}
    if "chart" in proposal.keys and (
        namespace := dig_text(declaration.body, "spec", "destination", "namespace")
    ):
        proposal.keys["namespace"] = namespace
    return proposal


def _obstacle(repository: Repository, sources: list[Json], local: list[Json], folders: list[str]) -> str:
    if any("chart" in source for source in sources):
        return "its chart comes from a chart repository"
    if not local or len(local) < len(sources):
        return "its source does not seem to be this repository"
    if len(folders) < len(local):
        return "its path is not here"
    if any("plugin" in source for source in local):
        return "a plugin renders it"
    if len(folders) > 1 and any(_is_chart(repository, folder) for folder in folders):
        return "it has a chart and other sources"
    return ""


def _is_chart(repository: Repository, folder: str) -> bool:
    return folder in repository.charts and folder not in repository.kustomizations


def _add_folder(repository: Repository, proposal: Proposal, source: Json, folder: str) -> None:
    files = proposal.keys.setdefault("files", [])
    directory = dig_map(source, "directory")
    recurse = directory.get("recurse") is True
    if folder in repository.kustomizations:
        files.append(folder)
        if source.get("kustomize") and len(proposal.paths) > 1:
            proposal.remarks.append("The `kustomize` settings of its sources are not applied.")
    elif directory.get("include") or directory.get("exclude") or (recurse and len(proposal.paths) > 1):
        below = (
            path for path in repository.files if folder in (lineage(path) if recurse else [folder_of(path)])
        )
        files += (path for path in below if _is_wanted(posixpath.relpath(path, folder), directory))
        proposal.remarks.append("These are the files that its source.directory selects today.")
    else:
        files.append(folder)
        proposal.keys |= {"recursive": True} if recurse else {}


def _is_wanted(path: str, directory: Json) -> bool:
    include, exclude = dig_text(directory, "include"), dig_text(directory, "exclude")
    return (not include or _matches(path, include)) and not _matches(path, exclude)


def _matches(path: str, pattern: str) -> bool:
    """In Argo CD's globs `*` crosses folders, as it does here, and `{a,b}` is a choice."""
    if choice := _ALTERNATIVES.fullmatch(pattern):
        return any(fnmatchcase(path, choice[1] + one + choice[3]) for one in choice[2].split(","))
    return fnmatchcase(path, pattern)


def _add_chart(repository: Repository, proposal: Proposal, source: Json, references: set[str]) -> None:
    helm = dig_map(source, "helm")
    values = [
        _values_file(repository, source, str(name), references) for name in dig_list(helm, "valueFiles")
    ]
    arguments = as_set_arguments(helm)
    proposal.keys |= {
        "chart": proposal.paths[0],
        "values": list(filter(None, values)),
        "set": arguments,
        "release": dig_text(helm, "releaseName") or proposal.name,
    }
    if None in values and dig(helm, "ignoreMissingValueFiles") is not True:
        proposal.obstacle = "one of its values files is not here"
    elif arguments is None:
        proposal.obstacle = "`set` cannot express its inline values; move them to a values file"
    elif arguments:
        proposal.remarks.append("`set` is a copy of its source.helm values: keep the two alike.")


def _values_file(repository: Repository, source: Json, name: str, references: set[str]) -> str | None:
    first, _, rest = name.partition("/")
    return repository.from_top(
        rest if first in references else posixpath.join(dig_text(source, "path"), name)
    )
