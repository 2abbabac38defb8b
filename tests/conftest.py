import gc
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.contents import Contents
from tests.support.control_plane import control_plane
from tests.support.programs import HAS_CEL, MissingProgramError
from tests.support.scenarios import Scenario

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis also draws from the literals of every module imported so far, and that hangs on test order.
providers._get_local_constants = lambda: providers._local_constants

# The workers keep every core busy, so the threads and collections of kubectl and helm only cost time.
os.environ.update(GOMAXPROCS="1", GOGC="400")


def pytest_collection_finish():
    """Keeps the collector from scanning every imported module again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def lacks_a_program(error):
    is_system_program = isinstance(error, FileNotFoundError) and error.filename in ("bash", "git", "openssl")
    return is_system_program or isinstance(error, MissingProgramError)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Without the real programs a test skips, visibly. In CI it fails."""
    report = yield
    if call.excinfo and lacks_a_program(call.excinfo.value) and not os.environ.get("CI"):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, str(call.excinfo.value))
    return report


def pytest_runtest_setup(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    in_scenario = any(isinstance(value, Scenario) and value.uses_cel for value in parameters)
    if not HAS_CEL and (in_scenario or item.get_closest_marker("cel")):
        pytest.skip("there is no CEL evaluator for this Python")


@pytest.fixture(autouse=True)
def no_cluster_of_the_user(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    # Unlike `mktemp`, this does not list the folders of all earlier tests.
    monkeypatch.setenv("XDG_CACHE_HOME", tempfile.mkdtemp(prefix="cache", dir=tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("KUBERC", "off")
    monkeypatch.setenv("REHEARSE_DEBUG", "1")


@pytest.fixture
def quick_pip(monkeypatch):
    """pip compiles nothing, and takes the wheels that `make` kept in this environment, if it did."""
    monkeypatch.setenv("PIP_COMPILE", "false")
    if (wheels := Path(sys.prefix, "wheels")).is_dir():
        monkeypatch.setenv("PIP_NO_INDEX", "true")
        monkeypatch.setenv("PIP_FIND_LINKS", wheels.as_uri())


@pytest.fixture(scope="session")
def running_planes():
    """Starts each of the two control planes when it is first asked for."""
    started = {}
    with ExitStack() as stack:

        def contents(call_webhooks):
            if call_webhooks not in started:
                started[call_webhooks] = Contents(
                    stack.enter_context(control_plane(call_webhooks=call_webhooks))
                )
            return started[call_webhooks]

        yield contents


@pytest.fixture
def plane(running_planes):
    contents = running_planes(True)
    yield contents.plane
    contents.wipe()


@pytest.fixture
def plane_without_webhooks(running_planes):
    contents = running_planes(False)
    yield contents.plane
    contents.wipe()
