import subprocess
import sys
import venv
import zipfile

from tests.support.installed import assert_does_its_job
from tests.support.programs import HAS_CEL
from tests.support.repository import ROOT, copy_of_the_project


def test_the_wheel_holds_every_file_and_runs_in_a_clean_environment(tmp_path, quick_pip):
    project = copy_of_the_project(tmp_path / "project")
    # By way of the source distribution, so that this tests both.
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, project], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    sources = {
        path.relative_to(project / root).as_posix()
        for root in ("linter", "rules", "schemas")
        for path in (project / root).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as packed:
        assert {name for name in packed.namelist() if ".dist-info/" not in name} == sources

    venv.create(tmp_path / "clean", symlinks=True)
    programs = tmp_path / "clean/bin"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "-q", "-c", ROOT / "constraints.txt", wheel], check=True)
    assert_does_its_job([programs / "kubectl-rehearse"], tmp_path, has_cel=HAS_CEL)
    assert "snapshot" in subprocess.check_output([programs / "kubectl_complete-rehearse", "sn"], text=True)
