"""Replacement commands in the cases that need no server."""

import shlex

import pytest

from kube_rehearse.manifests.syntax.writing import yaml_document
from tests.support.cli import rehearse


def workload(selector, labels, kind="Deployment", name="web"):
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "web:1"}]}}
    spec = {
        "selector": selector if "matchExpressions" in selector else {"matchLabels": selector},
        "template": pod,
    }
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def finding_for(folder, before, after, *flags):
    (folder / "before.yaml").write_text("".join(map(yaml_document, before)))
    (folder / "after.yaml").write_text(yaml_document(after))
    report = rehearse("-o", "json", "--base", "before.yaml", "-f", "after.yaml", *flags, cwd=folder).report
    return next(finding for finding in report["findings"] if finding["rule"] == "immutable-selector")


def label_arguments(finding):
    words = next(words for words in map(shlex.split, finding["commands"]) if words[1] == "label")
    return words[words.index("--") + 1 :]


def test_old_pods_keep_the_labels_that_the_selector_does_not_need(tmp_path):
    before = workload({"app": "web"}, {"app": "web", "version": "1", "canary": "yes"})
    terms = [{"key": "tier", "operator": "Exists"}, {"key": "canary", "operator": "DoesNotExist"}]
    after = workload({"matchExpressions": terms}, {"app": "web", "version": "2", "tier": "a"})
    assert label_arguments(finding_for(tmp_path, [before], after)) == ["tier=a", "canary-"]


def test_a_label_that_looks_like_a_flag_stays_an_argument(tmp_path):
    labels = {"app": "web", "--all": "$(true)"}
    finding = finding_for(tmp_path, [workload({"app": "web"}, {"app": "web"})], workload(labels, labels))
    assert label_arguments(finding) == ["--all=$(true)"]


def test_pods_that_no_label_tells_apart_are_not_relabelled(tmp_path):
    old, new = {"app": "web"}, {"app": "web", "tier": "a"}
    before = [workload(old, old), workload(old, old, "StatefulSet", "twin")]
    finding = finding_for(tmp_path, before, workload(new, new))
    assert finding["commands"] == [
        "kubectl delete --namespace=default deployment.apps/web --cascade=foreground"
    ]


def test_a_daemon_set_rolls_the_pods_that_it_adopts(tmp_path):
    labels = {"app": "web", "tier": "a"}
    before, after = (
        workload(labels, labels, "DaemonSet"),
        workload({"app": "web"}, {"app": "web"}, "DaemonSet"),
    )
    assert label_arguments(finding_for(tmp_path, [before], after)) == ["pod-template-generation-"]


@pytest.mark.parametrize(
    ("applier", "words"),
    [
        ("kubectl", "apply again"),
        ("helm3", "helm upgrade"),
        ("argocd", "sync the"),
        ("flux", "Flux reconcile"),
    ],
)
def test_the_apply_is_named_in_the_words_of_the_applier(tmp_path, applier, words):
    before, after = workload({"app": "a"}, {"app": "a"}), workload({"app": "b"}, {"app": "b"})
    finding = finding_for(tmp_path, [before], after, "--applier", applier)
    assert words in finding["remedy"]
    assert words in next(command for command in finding["commands"] if command.startswith("#"))
