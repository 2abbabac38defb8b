"""The user's own kubectl, with the flags that choose a cluster and the credentials for it."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson

from kube_rehearse.model.display import some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.sources import Omission
from kube_rehearse.model.values import dig_text

Connection = tuple[tuple[str, str], ...]

DEFAULT_TIMEOUT = 30.0
NO_CLUSTER_HINT = "To rehearse without a cluster, use --snapshot, --base or --offline."
SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_LONGEST_TIMEOUT = 86400.0


class Context(NamedTuple):
    label: str
    namespace: str


@dataclass(frozen=True, slots=True)
class Kubectl:
    program: str
    connection: Connection
    timeout: float
    """Seconds for each reply, retries included."""

    def command(self, *arguments: str) -> list[str]:
        return [self.program, *arguments, *(f"--{flag}={value}" for flag, value in self.connection)]

    def run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(self.command(*arguments), capture_output=True, timeout=self.timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        except OSError as error:
            raise CannotRunError(f"cannot run {self.program}: {error.strerror}") from None

    def context(self) -> Context:
        flags = dict(self.connection)
        try:
            done = self.run("config", "view", "--minify", "--output=json")
            config = orjson.loads(done.stdout) if done.returncode == 0 else None
        except (TimeoutError, orjson.JSONDecodeError):
            raise CannotRunError(f"{self.program} did not print its configuration") from None
        namespace = dig_text(config, "contexts", 0, "context", "namespace") or "default"
        if "server" in flags:
            return Context(f"server {_without_login(flags['server'])}", namespace)
        if config is None and "context" not in flags and _is_in_pod():
            return Context("the cluster that this pod runs in", _pod_namespace())
        if config is None:
            raise CannotRunError(
                f"{complaint(done.stderr).replace(' in order to minify', '')}. {NO_CLUSTER_HINT}"
            )
        label = f"context {dig_text(config, 'contexts', 0, 'name')}"
        return Context(f"{label}, cluster {flags['cluster']}" if "cluster" in flags else label, namespace)


def find_kubectl(connection: Connection) -> Kubectl:
    """When kubectl starts a plugin, it names itself in KUBECTL_PATH."""
    name = os.environ.get("KUBECTL_PATH") or "kubectl"
    if not (program := shutil.which(name)):
        raise CannotRunError(f"a live cluster is read through {name}, which was not found. {NO_CLUSTER_HINT}")
    given = dict(connection).get("request-timeout")
    flags = tuple(pair for pair in connection if pair[0] != "request-timeout")
    return Kubectl(program, flags, DEFAULT_TIMEOUT if given is None else _seconds(given))


def has_kubeconfig(connection: Connection) -> bool:
    """Whether kubectl has a cluster to talk to: from a kubeconfig, or as the pod that it runs in.

    A connection flag counts too, so that a mistake in it is an error and not an offline run.
    """
    if any(flag != "request-timeout" for flag, _ in connection) or _is_in_pod():
        return True
    return any(map(_has_content, _named_kubeconfigs() or [os.path.expanduser("~/.kube/config")]))  # noqa: PTH111


def missing_kubeconfig() -> Omission | None:
    """For a run with no cluster: the mistake in $KUBECONFIG, if that is why. An empty file is no mistake."""
    named = _named_kubeconfigs()
    if not named or any(os.path.exists(path) and not os.path.isdir(path) for path in named):  # noqa: PTH110, PTH112
        return None
    return Omission(
        f"nothing was compared with a cluster, as $KUBECONFIG names no file that exists: {some(named)}",
        "correct $KUBECONFIG, or choose another state with --snapshot, --base or --offline",
    )


def _named_kubeconfigs() -> list[str]:
    return [path for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if path]


def _is_in_pod() -> bool:
    """The signs by which kubectl, when it has no context, turns to the pod's service account."""
    has_address = os.environ.get("KUBERNETES_SERVICE_HOST") and os.environ.get("KUBERNETES_SERVICE_PORT")
    return bool(has_address) and _has_content(str(SERVICE_ACCOUNT_FOLDER / "token"))


def _pod_namespace() -> str:
    file = SERVICE_ACCOUNT_FOLDER / "namespace"
    return os.environ.get("POD_NAMESPACE") or (file.is_file() and file.read_text().strip()) or "default"


def cluster_flags(connection: Connection) -> tuple[str, ...]:
    """The flags that choose the cluster, with no credential, so that printed commands can repeat them."""
    return tuple(
        f"--{flag}={_without_login(value) if flag == 'server' else value}"
        for flag, value in connection
        if flag in ("kubeconfig", "context", "cluster", "server")
    )


def _without_login(url: str) -> str:
    return re.sub(r"(^|//)[^/]*@", r"\1", url)


def complaint(stderr: bytes) -> str:
    """The last thing that kubectl said."""
    lines = stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
    return f"kubectl failed: {lines[-1].removeprefix('error: ')[:500]}"


def _has_content(name: str) -> bool:
    path = Path(name)
    try:
        return path.is_fifo() or (path.is_file() and path.stat().st_size > 0)
    except OSError:
        return False


def _seconds(duration: str) -> float:
    """As kubectl reads it: a Go duration or whole seconds, and 0 for no limit."""
    text = f"{duration}s" if duration.isdecimal() else duration
    if not text or _DURATION.sub("", text):
        raise CannotRunError(f"--request-timeout must be like 30s or 2m, and is {duration!r}")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in _DURATION.findall(text))
    return min(seconds or _LONGEST_TIMEOUT, _LONGEST_TIMEOUT)
