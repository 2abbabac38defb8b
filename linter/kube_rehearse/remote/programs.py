"""Runs the programs that download. What they say may hold a credential, so only its gist is passed on."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from kube_rehearse.remote.errors import UnavailableError

TIMEOUT_SECONDS = 600

_CHECK_NAME = "Check its address, name and version."
_TRY_AGAIN = "Check the network, and try again."
_FAILURES = (
    (r"\bEOF\b|IncompleteRead|reset by peer|unexpected disconnect", "the download was cut off", _TRY_AGAIN),
    (
        r"x509|certificate|SSL|HTTP response to HTTPS",
        "it has no TLS that we trust",
        "Make the system trust its CA.",
    ),
    (r"Host key verification", "ssh does not know its host key", "Add the key to known_hosts."),
    (
        r"\b40[13]\b|unauthorized|denied|authentication|could not read Username|credential",
        "access is denied",
        "Check the address, and log in with that program.",
    ),
    (
        r"no such host|not known|resolution|resolve host|refused|unreachable|connect to|timed? ?out",
        "its server cannot be reached",
        _TRY_AGAIN,
    ),
    (r"mismatch|digest.*match|verif", "what was sent does not match its digest", _TRY_AGAIN),
    (
        r"\b404\b|not found|no chart|_UNKNOWN|not our ref|couldn't find|could not locate|unable to locate",
        "the server does not have it",
        _CHECK_NAME,
    ),
)
_SET_BY_GIT_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def environment_with(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _SET_BY_GIT_HOOKS} | {**settings}


def run(
    command: Sequence[str | Path], what: str, settings: Mapping[str, str], proof: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """`what` names the thing that is fetched, and `settings` add to the environment.

    `proof` is a file that the command must leave, as `helm repo update` can fail with status 0.
    """
    program = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            env=environment_with(settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UnavailableError(f"{program} did not fetch {what} in {TIMEOUT_SECONDS} s", _TRY_AGAIN) from None
    except OSError as error:
        cause = f"{what} needs {program}, which cannot be run: {error.strerror}"
        raise UnavailableError(cause, f"Put {program} on PATH.") from None
    if not done.returncode and (proof is None or proof.exists()):
        return done
    raise failure_of(program, what, done.stderr + done.stdout)


def failure_of(program: str, what: str, said: str) -> UnavailableError:
    said = re.sub(r"\S+://\S+", "", said)
    for pattern, reason, remedy in _FAILURES:
        if re.search(pattern, said, re.IGNORECASE):
            return UnavailableError(f"{program} cannot fetch {what}: {reason}", remedy)
    return UnavailableError(f"{program} cannot fetch or read {what}", "Fetch it by hand to see why.")
