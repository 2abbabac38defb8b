"""Targets for what no Application or Flux Kustomization names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.discovery.repository import Repository, folder_of, is_sample, lineage, text_of
from kube_rehearse.manifests.problems import UNRENDERED_TEMPLATE
from kube_rehearse.manifests.strays import tool_of
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.display import some
from kube_rehearse.model.objects import CRD
from kube_rehearse.model.values import Json, dig
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

_SAMPLE = "it is in a hidden folder, or one for tests, examples, docs or vendored code"
_LONGEST_RELEASE_NAME = 53
# This much YAML, without its indentation, about fills the 256 KiB of the last-applied annotation.
_HUGE_DOCUMENT = 225_000


def undeclared_targets(
    repository: Repository, kustomizations: Kustomizations, taken: set[str], applier: str | None
) -> list[Proposal]:
    """`taken` holds the folders that other targets account for; `applier` is the repository's usual one."""

    def is_free(path: str) -> bool:
        return taken.isdisjoint(lineage(path))

    def is_in_chart(path: str) -> bool:
        return path != "." and not repository.charts.isdisjoint(lineage(folder_of(path)))

    def files_of(proposal: Proposal) -> Iterable[str]:
        if proposal.source is Source.KUSTOMIZATION:
            return kustomizations.resources_of(proposal.name)
        return by_folder[proposal.name]

    proposals = [
        Proposal(Source.KUSTOMIZATION, folder, {"kustomize": folder, "applier": applier or "kubectl"})
        for folder in kustomizations.leaves
        if is_free(folder) and not is_in_chart(folder)
    ]
    proposals += (_chart(one) for one in sorted(repository.charts) if is_free(one) and not is_in_chart(one))
    by_folder = defaultdict(list)
    for path in repository.files:
        # What lies beside or below a kustomization, and is not in it, is not applied.
        is_loose = path not in kustomizations.named and repository.kustomizations.isdisjoint(lineage(path))
        if is_loose and is_free(path) and not is_in_chart(path) and _holds_manifests(path):
            by_folder[folder_of(path)].append(path)
    proposals += (_folder(folder, files, applier) for folder, files in by_folder.items())
    for proposal in proposals:
        if is_sample(proposal.name):
            proposal.keys, proposal.obstacle = {}, _SAMPLE
        elif proposal.keys["applier"] == "kubectl" and any(map(_has_huge_crd, files_of(proposal))):
            proposal.keys["applier"] = "server-side"
            proposal.remarks.append(
                "Server-side, as it has a CRD that seems too large for a client-side apply."
            )
        proposal.paths = [proposal.name]
        if proposal.name == ".":
            proposal.name = "root"
    return proposals


def _chart(folder: str) -> Proposal:
    dashed = re.sub("[^a-z0-9]+", "-", Path(folder).resolve().name.lower())
    release = dashed[:_LONGEST_RELEASE_NAME].strip("-")
    keys = {"chart": folder, "values": [], "set": [], "applier": "helm4", "release": release or "release"}
    proposal = Proposal(Source.CHART, folder, keys)
    if others := sorted(path.name for path in Path(folder).glob("values?*.y*ml")):
        proposal.remarks.append(f"Give `values` those that the release uses: {some(others)}.")
    return proposal


def _folder(folder: str, manifests: list[str], applier: str | None) -> Proposal:
    """Its subfolders are targets of their own, as only their author knows which go together."""
    beside = [path for path in Path(folder).iterdir() if path.suffix in (".yaml", ".yml", ".json")]
    # Flux would read the subfolders too.
    keys = {"files": [folder], "applier": "argocd" if applier == "argocd" else "kubectl"}
    # The top folder is about to hold our own file.
    if folder != "." and len(beside) == len(manifests):
        return Proposal(Source.FOLDER, folder, keys)
    remark = "Its files are listed, as the folder holds others that are not manifests."
    return Proposal(Source.FOLDER, folder, {**keys, "files": manifests}, remarks=[remark])


def _has_huge_crd(path: str) -> bool:
    documents = (one for one in text_of(path).split("\n---") if len(one) > _HUGE_DOCUMENT)
    return any(CRD[1] in one and len(" ".join(one.split())) > _HUGE_DOCUMENT for one in documents)


def _holds_manifests(path: str) -> bool:
    """A broken manifest counts, and a template does not."""
    text = text_of(path)
    if "apiVersion" not in text or "kind" not in text:
        return False
    found = read_text(text, path, "kubectl")
    if any(problem.rule == UNRENDERED_TEMPLATE for problem in found.problems):
        return False
    if found.manifests:
        return any(_is_for_a_cluster(manifest.body) for manifest in found.manifests)
    return bool(re.search(r"(?m)^apiVersion:", text) and re.search(r"(?m)^kind:", text))


def _is_for_a_cluster(body: Json) -> bool:
    """Many programs' settings have an apiVersion and a kind, but no name."""
    is_named = dig(body, "metadata", "name") or dig(body, "metadata", "generateName")
    return not tool_of(body) and bool(is_named or (body["apiVersion"], body["kind"]) in BUILTIN_KINDS)
