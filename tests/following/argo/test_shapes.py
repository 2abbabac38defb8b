"""Any value at any place of an ApplicationSet gives Applications that can be described, or an omission."""

import os
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.following.argo.application_sets import generate, reconciled
from kube_rehearse.following.argo.clusters import SECRET_TYPE, clusters_among, destination_of
from kube_rehearse.following.argo.helm_values import HelmValues
from kube_rehearse.following.argo.reads import reads_of
from kube_rehearse.following.argo.sources import all_sources
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.sources import Manifest
from tests.support.argo import Checkouts
from tests.support.fleets import CHARTS, URL
from tests.support.spoiling import spoilt

FILES = {"apps/web/Chart.yaml": "name: web", "envs/a.yaml": "{size: 1, big: 1.0e+300, list: [null]}"}
SECRET, FLEET = read_text(
    f"""\
apiVersion: v1
kind: Secret
metadata: {{name: eu, labels: {{{SECRET_TYPE}: cluster}}}}
data: {{name: ZXU=}}
stringData: {{server: "https://eu.example.com"}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: fleet, namespace: argocd}}
spec:
  syncPolicy: {{applicationsSync: sync}}
  ignoreApplicationDifferences: [{{jsonPointers: [/spec/project], jqPathExpressions: [.spec.sources]}}]
  templatePatch: "metadata: {{finalizers: [a]}}"
  generators:
    - matrix:
        template: {{spec: {{project: own}}}}
        generators:
          - clusters:
              selector: {{matchExpressions: [{{key: a, operator: NotIn, values: [b]}}]}}
              values: {{a: b}}
          - git: {{repoURL: "{URL}", directories: [{{path: apps/*, exclude: false}}], pathParamPrefix: app}}
    - selector: {{matchLabels: {{size: "1"}}}}
      merge:
        mergeKeys: [size]
        generators:
          - git: {{repoURL: "{URL}", files: [{{path: envs/*}}]}}
          - list: {{elements: [{{size: "1", name: b, values: {{a: b}}}}], elementsYaml: "[]"}}
  template:
    metadata: {{name: "{{{{name}}}}", labels: {{a: b}}}}
    spec:
      destination: {{server: "{{{{server}}}}"}}
      sources:
        - {{repoURL: "{URL}", path: apps/web, ref: values, helm: {{valueFiles: [/envs/*.yaml]}}}}
        - repoURL: "{CHARTS}"
          chart: web
          targetRevision: 1.0.0
          helm:
            values: 'a: b'
            valueFiles: [$values/envs/a.yaml]
            parameters: [{{name: a, value: $ARGOCD_APP_REVISION, forceString: true}}]
            fileParameters: [{{name: b, path: $values/envs/a.yaml}}]
""",
    "fleet.yaml",
    "argocd",
).manifests


def follow(repository, secret, spec):
    clusters, body = clusters_among([secret]), {**FLEET.body, "spec": spec}
    generated = generate(Manifest(body, FLEET.origin), repository, clusters)
    for application in reconciled(body, generated.applications, generated):
        destination_of(application.body, clusters)
        reads_of(application, repository)
        for source in all_sources(application):
            values = HelmValues(source, None, repository, "web")
            with suppress(CannotRunError):
                list(values.values()), list(values.settings())
    return generated


def test_the_unspoilt_set_is_followed_whole(tmp_path):
    generated = follow(Checkouts(tmp_path, FILES), SECRET.body, FLEET.body["spec"])
    assert (len(generated.applications), generated.omissions) == (2, [])


@settings(max_examples=int(os.environ.get("REHEARSE_EXAMPLES", 75)))
@given(st.data())
def test_nothing_crashes(tmp_path_factory, data):
    repository = Checkouts(tmp_path_factory.getbasetemp() / "argo-shapes", FILES)
    secret, spec = spoilt([SECRET.body, FLEET.body["spec"]], data)
    follow(repository, secret if isinstance(secret, dict) else {}, spec)
