"""Generated sources, built by us and by the flux program. REHEARSE_EXAMPLES=500 makes a long run."""

import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings

from kube_rehearse.manifests.gitops.flux.post_build import post_build
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Force
from kube_rehearse.model.values import without
from tests.support.flux_program import OWNER_LABELS, flux_build, kustomization, kustomize_program
from tests.support.flux_sources import sources
from tests.support.gitops_builds import build_flux
from tests.support.trees import write_tree

pytestmark = pytest.mark.real

EXAMPLES = int(os.environ.get("REHEARSE_EXAMPLES", 20))


def comparable(bodies):
    """By identity, without the program's ownership labels and without empty metadata."""
    found = {}
    for body in bodies:
        metadata = {
            **body["metadata"],
            "labels": without(body["metadata"].get("labels") or {}, *OWNER_LABELS),
        }
        found[id_of(body)] = json.dumps(
            {**body, "metadata": {key: value for key, value in metadata.items() if value}}, sort_keys=True
        )
    return found


def our_build(root, body):
    """The objects, and whether the build fails: certainly, possibly or not at all."""
    built = build_flux(root, **body["spec"])
    if built.first_error:
        return [], Force.CERTAIN
    manifests = post_build(built, body, lambda _: None, lambda _: True).manifests
    forces = {refusal.force for manifest in manifests for refusal in manifest.refusals}
    bodies = [manifest.body for manifest in manifests]
    return bodies, next((force for force in (Force.CERTAIN, Force.POSSIBLE) if force in forces), None)


def test_we_build_what_the_flux_program_builds(monkeypatch):
    monkeypatch.setenv("PATH", f"{kustomize_program().parent}{os.pathsep}{os.environ['PATH']}")
    verdicts = Counter()

    @settings(max_examples=EXAMPLES)
    @given(sources())
    def compare(source):
        files, spec = source
        body = kustomization(path="./app", **spec)
        with tempfile.TemporaryDirectory() as root:
            write_tree(files, root)
            ours, failure = our_build(root, body)
            real = flux_build(Path(root, "app"), body)
        assert bool(failure) == bool(real.returncode), real.stderr or real.stdout
        if not failure:
            assert comparable(ours) == comparable(parse_documents(real.stdout, "flux"))
        verdicts[failure or "built"] += 1

    compare()
    print(dict(verdicts))
    assert verdicts["built"] > verdicts[Force.CERTAIN] > 0
