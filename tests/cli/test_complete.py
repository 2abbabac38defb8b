import os
import subprocess
import sys
from pathlib import Path

import pytest

from kube_rehearse.cli.complete import completions
from tests.support.programs import kubernetes_program


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["sn"], ["snapshot", ":4"]),
        (["--force-c"], ["--force-conflicts", ":4"]),
        (["-f", "x", "--applier", "helm"], ["helm-controller", "helm3", "helm4", ":4"]),
        (["--fail-on=w"], ["warning", ":4"]),
        (["check", "-f", ""], [":0"]),
        (["-n", ""], [":4"]),
        (["snapshot", "--keep"], ["--keep-checksums", ":4"]),
        (["snapshot", "--keep-checksums", ""], [":0"]),
        (["explain", "immutable-s"], ["immutable-selector", ":4"]),
    ],
)
def test_completions(words, expected):
    assert [line.partition("\t")[0] for line in completions(words)] == expected


def through_kubectl(*arguments):
    kubectl = kubernetes_program("kubectl")
    path = os.pathsep.join((str(Path(sys.executable).parent), str(kubectl.parent), os.environ["PATH"]))
    env = {**os.environ, "PATH": path}
    return subprocess.run([kubectl, *arguments], env=env, capture_output=True, text=True, check=True).stdout


@pytest.mark.real
def test_kubectl_finds_the_plugin_and_its_completions():
    assert through_kubectl("rehearse", "snapshot", "--help").startswith("Usage: kubectl rehearse snapshot")
    assert through_kubectl("__complete", "rehearse", "--applier", "fl").splitlines() == ["flux", ":4"]
