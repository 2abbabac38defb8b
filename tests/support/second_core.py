"""Takes the chance out of which core does what."""

import os
import warnings
from contextlib import contextmanager

import pytest

from kube_rehearse import second_core
from kube_rehearse.engine import findings
from kube_rehearse.manifests import load
from kube_rehearse.manifests.syntax import documents
from kube_rehearse.server import foresight


@contextmanager
def copy_does_everything():
    """Every input counts as large, and the caller waits for the copy. Gives the results that came back."""
    taken = []
    start, result_at = second_core._Copy.__init__, second_core._Copy.result_at

    def start_and_wait(copy, *arguments):
        start(copy, *arguments)
        os.waitid(os.P_PID, copy._pid, os.WEXITED | os.WNOWAIT)

    def noted_result_at(copy, index):
        result = result_at(copy, index)
        taken.extend([] if result is None else [result])
        return result

    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        # The test runner's own thread holds no lock that the copy needs.
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        patch.setattr(second_core, "_has_spare_core", lambda: True)
        patch.setattr(second_core._Copy, "__init__", start_and_wait)
        patch.setattr(second_core._Copy, "result_at", noted_result_at)
        patch.setattr(foresight, "MANY_REQUESTS", 0)
        patch.setattr(findings, "MANY_PROBLEMS", 0)
        patch.setattr(documents, "MUCH_TEXT", 0)
        patch.setattr(load, "MUCH_TEXT", 0)
        yield taken
