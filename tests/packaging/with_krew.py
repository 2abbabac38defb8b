"""Installs dist/ with real krew, as the guide says. `make archive` builds it, and then runs this."""

import os
import shutil
import subprocess

import pytest

from tests.support.installed import assert_does_its_job
from tests.support.programs import conda_program, kubernetes_program
from tests.support.repository import ROOT, examples


@pytest.mark.real
def test_krew_installs_the_archive_and_kubectl_runs_it_with_no_python(tmp_path):
    programs, root = tmp_path / "programs", tmp_path / "krew root"
    programs.mkdir()
    tools = [shutil.which(name) for name in ("sh", "dirname", "readlink", "uname", "tr", "git", "ln")]
    for path in (
        *tools,
        kubernetes_program("kubectl"),
        conda_program("krew", "kubectl-krew", "kubectl-krew"),
    ):
        (programs / os.path.basename(path)).symlink_to(path)  # noqa: PTH119
    # krew insists on an index, even for a manifest that it is handed.
    (root / "index/default/.git").mkdir(parents=True)
    environment = {
        "PATH": f"{root / 'bin'}:{programs}",
        "HOME": str(tmp_path),
        "KUBECONFIG": os.environ["KUBECONFIG"],
        "KREW_ROOT": str(root),
        "KREW_NO_UPGRADE_CHECK": "1",
        "PYTHONHOME": "/nowhere",
    }
    (install,) = (block for block in examples("install.md", "sh") if "krew install" in block)
    subprocess.run(["sh", "-ec", install], cwd=ROOT, env=environment, check=True)

    assert_does_its_job(["kubectl", "rehearse"], tmp_path, environment)
    (installed,) = root.glob("store/rehearse/*")
    assert (installed / "LICENSE").exists() and (installed / "licenses/python/LICENSE").exists()
    (tmp_path / ".krew").symlink_to(root)
    (link,) = (block for block in examples("install.md", "sh") if block.startswith("ln "))
    subprocess.run(["sh", "-ec", link], env=environment, check=True)
    completion = subprocess.check_output(["kubectl", "__complete", "rehearse", "sn"], env=environment)
    assert completion.startswith(b"snapshot")
