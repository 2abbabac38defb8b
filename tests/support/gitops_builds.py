"""Builds the folder `app` of a source, as Flux or Argo CD would."""

import json

from kube_rehearse.manifests.gitops.argo.build import ArgoSource, build_argo
from kube_rehearse.manifests.gitops.flux.artifact import Artifact
from kube_rehearse.manifests.gitops.flux.build import FluxBuild
from kube_rehearse.manifests.text import read_text
from kube_rehearse.remote.store import Store
from tests.support.applications import application
from tests.support.flux_program import kustomization

GIT = {"kind": "GitRepository"}


def located(body):
    """With one field to a line, in the file application.yaml."""
    (manifest,) = read_text(json.dumps(body, indent=1), "application.yaml", "kubectl").manifests
    return manifest


def flux_folder(root, source=GIT, **spec):
    return FluxBuild(Artifact(str(root), source), located(kustomization(**{"path": "./app", **spec})))


def build_flux(root, source=GIT, store=None, **spec):
    return flux_folder(root, source, **spec).build(store or Store(no_cache=True))


def argo_source(root, **source):
    return ArgoSource(str(root), located(application("shop", **{"path": "app", **source})))


def build_argo_source(root, store=None, **source):
    return build_argo(argo_source(root, **source), store or Store(no_cache=True))
