import os
import pty
import shlex
import subprocess
import sys

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write

COMMAND = [sys.executable, "-m", "kube_rehearse"]


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "app.json", deployment(selector={"build-id": "41"}))
    (tmp_path / "empty.yaml").write_text("# nothing\n")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ("-f app.json", 0, "offline: no kubeconfig"),
        ("check -f=app.json --offline --fail-on warning", 1, "warning[revision-in-selector]"),
        ("-f app.json --server-side=true --force-conflicts=false", 0, "Rehearsing server-side"),
        ("-f gone.yaml", 2, "gone.yaml"),
        ("-f empty.yaml", 2, "no Kubernetes objects"),
        ("-f app.json --offline --base HEAD", 2, "give only one"),
        ("-f app.json --applier helm", 2, "choose from argocd, flux, helm3"),
        ("-f app.json -o yaml", 2, "no output format"),
        ("-f app.json --kube-version latest", 2, "not a Kubernetes version"),
        ("", 2, "nothing to rehearse"),
        ("--version", 0, "kubectl-rehearse 0."),
        ("--help", 0, "Usage: kubectl rehearse"),
        ("rules", 0, "duplicate-object"),
        ("explain revision-churn", 0, "one last restart"),
        ("explain revision-chrun", 2, "did you mean revision-churn?"),
    ],
)
def test_exit_status_and_message(folder, arguments, status, says):
    result = rehearse(*arguments.split(), cwd=folder)
    assert result.status == status
    assert says in (result.err if status == 2 else result.out)


def test_several_formats_in_one_run(folder):
    result = rehearse("-f", "app.json", "-o", "sarif=out.sarif", "-o", "junit=out.xml", cwd=folder)
    assert "Rehearsing" in result.out
    assert all("revision-in-selector" in (folder / name).read_text() for name in ("out.sarif", "out.xml"))


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(folder, no_color, coloured):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*COMMAND, "-f", "app.json"], cwd=folder, stdout=terminal, env=environment, check=True)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)


def test_a_closed_pipe_gives_no_traceback(folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "-f", "app.json"], cwd=folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_said_plainly(folder):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "-f", "app.json"], cwd=folder, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"error: cannot write the report: No space left on device\n")


@pytest.mark.parametrize("redirection", ["2>&-", ">&-", "<&-", "<&- >&- 2>&-", "2</dev/null"])
@pytest.mark.parametrize(("file", "status"), [("app.json", 0), ("gone.json", 2)])
def test_a_stream_that_cannot_be_used_changes_no_result(folder, redirection, file, status):
    line = shlex.join([*COMMAND, "-f", file, "--offline", "--wait", "-o", "json=report.json"])
    done = subprocess.run(["bash", "-c", f"{line} {redirection}"], cwd=folder, capture_output=True)
    assert (done.returncode, (folder / "report.json").exists()) == (status, status == 0)


def test_a_crash_exits_with_2_even_with_its_traceback(folder):
    (folder / "dataclasses.py").write_text("1 / 0\n")
    done = subprocess.run([*COMMAND, "rules"], cwd=folder, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (2, True)


def test_an_ascii_locale_shows_any_name(tmp_path):
    write(tmp_path / "caf\u00e9.json", config_map("na\u00efve"))
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*COMMAND, "-f", "."], cwd=tmp_path, capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"na\\xefve" in done.stdout


def test_a_report_sent_to_dev_stdout_keeps_the_log_that_it_goes_to(folder):
    (folder / "log").write_text("earlier\n")
    with (folder / "log").open("a") as log:
        arguments = ["-f", "app.json", "--offline", "-o", "json=/dev/stdout"]
        subprocess.run([*COMMAND, *arguments], cwd=folder, stdout=log, check=True)
    earlier, report, heading, *_ = (folder / "log").read_text().splitlines()
    assert (earlier, report[:10], heading[:9]) == ("earlier", '{"format":', "No errors")


def test_no_line_of_the_text_report_is_a_workflow_command(tmp_path):
    for number in range(4):
        write(
            tmp_path / f"{number}.json",
            {**config_map(f"a{number}"), "kind": "::error::x", "apiVersion": "v1"},
        )
    lines = rehearse("-f", ".", "--offline", cwd=tmp_path).out.splitlines()
    assert any("::error::x" in line and "3.json" in line for line in lines)
    assert [line for line in lines if line.lstrip().startswith("::")] == []


def test_ctrl_c_during_the_imports_gives_no_traceback(tmp_path):
    (tmp_path / "dataclasses.py").write_text("raise KeyboardInterrupt\n")
    done = subprocess.run([*COMMAND, "rules"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_being_terminated_leaves_no_child_process(tmp_path):
    (tmp_path / "kustomization.yaml").write_text("resources: []\n")
    slow = tmp_path / "kubectl"
    slow.write_text("#!/bin/sh\nsleep 0.5\necho $$ > started\nexec sleep 60\n")
    slow.chmod(0o755)
    os.mkfifo(tmp_path / "started")
    environment = {**os.environ, "KUBECTL_PATH": str(slow)}
    with subprocess.Popen([*COMMAND, "-k", ".", "--offline"], cwd=tmp_path, env=environment) as process:
        child = int((tmp_path / "started").read_text())
        process.terminate()
    assert process.returncode == 143
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@pytest.mark.parametrize(
    ("flags", "status", "says"),
    [
        ("", 2, "--prune cannot be used with --server-side"),
        ("--prune=false", 0, "Rehearsing server-side"),
        ("--server-side=false", 0, "Rehearsing kubectl"),
        ("--prune=false --prune", 2, "--prune cannot"),
        ("--prune --prune=false --insecure-skip-tls-verify=false", 0, "Rehearsing server-side"),
    ],
)
def test_a_switch_that_is_set_to_false_overrides_the_config(folder, flags, status, says):
    target = {"files": ["app.json"], "applier": "server-side", "prune": True, "all": True, "offline": True}
    write(folder / ".rehearse.yaml", {"format": 1, "targets": {"web": target}})
    result = rehearse(*flags.split(), cwd=folder)
    assert (result.status, says in result.out + result.err) == (status, True), result
