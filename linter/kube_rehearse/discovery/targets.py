"""Targets for the kustomizations, charts and folders that no Flux or Argo CD application reads."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from kube_rehearse.discovery.files import Files, text_of
from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.following.paths import PathSet, folder_of, is_sample, lineage
from kube_rehearse.following.trees import MANIFEST_SUFFIXES
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.problems import UNRENDERED_TEMPLATE
from kube_rehearse.manifests.strays import tool_of
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.display import some
from kube_rehearse.model.objects import CRD
from kube_rehearse.model.values import Json, dig
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

_SAMPLE = "it is in a hidden folder, or one for tests, examples, docs or vendored code"
_CI_VALUES = "-values.yaml"
_LONGEST_RELEASE_NAME = 53
# This much YAML, without its indentation, about fills the 256 KiB of the last-applied annotation.
_HUGE_DOCUMENT = 225_000


def proposed_targets(files: Files, kustomizations: Kustomizations, taken: PathSet) -> list[Proposal]:
    """`taken` holds what applications read."""

    def is_in_chart(path: str) -> bool:
        return path != "." and not files.charts.isdisjoint(lineage(folder_of(path)))

    def files_of(proposal: Proposal) -> Iterable[str]:
        if proposal.source is Source.KUSTOMIZATION:
            return kustomizations.resources_of(proposal.name)
        return by_folder[proposal.name]

    proposals = [
        Proposal(Source.KUSTOMIZATION, folder, {"kustomize": folder, "applier": "kubectl"})
        for folder in kustomizations.leaves
        if not is_in_chart(folder)
        and not any(taken.holds(_within(folder, one)) for one in KUSTOMIZATION_NAMES)
    ]
    for chart in sorted(files.charts):
        if not taken.holds(_within(chart, "Chart.yaml")) and not is_in_chart(chart):
            proposals += _chart_targets(chart)
    by_folder = defaultdict(list)
    for path in files.yaml_and_json:
        # What lies beside or below a kustomization, and is not in it, is not applied.
        is_loose = path not in kustomizations.named and files.kustomizations.isdisjoint(lineage(path))
        if is_loose and not taken.holds(path) and not is_in_chart(path) and _holds_manifests(path):
            by_folder[folder_of(path)].append(path)
    proposals += (_folder(folder, manifests) for folder, manifests in by_folder.items())
    for proposal in proposals:
        if is_sample(proposal.keys.get("chart", proposal.name)):
            proposal.keys, proposal.obstacle = {}, _SAMPLE
        elif proposal.source is not Source.CHART and any(map(_has_huge_crd, files_of(proposal))):
            proposal.keys["applier"] = "server-side"
            proposal.remarks.append(
                "Server-side, as it has a CRD that seems too large for a client-side apply."
            )
        if proposal.name == ".":
            proposal.name = "root"
    return proposals


def _within(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def _chart_targets(folder: str) -> list[Proposal]:
    """As for chart-testing, the values files in ci/ take the place of the default values."""
    dashed = re.sub("[^a-z0-9]+", "-", Path(folder).resolve().name.lower())
    release = dashed[:_LONGEST_RELEASE_NAME].strip("-") or "release"
    keys = {"chart": folder, "values": [], "applier": "helm4", "release": release}
    if cases := sorted(Path(folder).glob(f"ci/*{_CI_VALUES}")):
        return [
            Proposal(
                Source.CHART,
                _within(folder, one.name.removesuffix(_CI_VALUES)),
                keys | {"values": [str(one)]},
            )
            for one in cases
        ]
    others = sorted(path.name for path in Path(folder).glob("values?*.y*ml"))
    remarks = [f"Give `values` those that the release uses: {some(others)}."] if others else []
    return [Proposal(Source.CHART, folder, keys, remarks=remarks)]


def _folder(folder: str, manifests: list[str]) -> Proposal:
    """Its subfolders are targets of their own, as only their author knows which go together."""
    beside = [path for path in Path(folder).iterdir() if path.suffix in MANIFEST_SUFFIXES]
    # The top folder is about to hold our own file.
    if folder != "." and len(beside) == len(manifests):
        return Proposal(Source.FOLDER, folder, {"files": [folder], "applier": "kubectl"})
    remark = "Its files are listed, as the folder holds others that are not manifests."
    return Proposal(Source.FOLDER, folder, {"files": manifests, "applier": "kubectl"}, remarks=[remark])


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
