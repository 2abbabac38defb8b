"""Carries GET requests through kubectl, which has the credentials and proxies of the apply that follows."""

import http.client
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import orjson

from kube_rehearse.cluster.kubectl import Kubectl, complaint
from kube_rehearse.model.errors import CannotRunError

# It ends the proxy when our end of its stdin closes, which happens even if we are killed.
_WATCHDOG = 'read -r _; kill "$1"; rm -f -- "$2/api"; rmdir -- "$2"'
_LOG_LINE = re.compile(rb"^[IWEF]\d{4} \d\d:.*\n?", re.MULTILINE)
_SERVER_ERROR = re.compile(r"Error from server(?: \((\w+)\))?: (.*)|(You must be logged in.*)", re.DOTALL)
_CODES = {
    "Forbidden": 403,
    "NotFound": 404,
    "MethodNotAllowed": 405,
    "Expired": 410,
    "TooManyRequests": 429,
    "ServiceUnavailable": 503,
    "Timeout": 504,
}
# kubectl prints a gateway's error page as it does the API server's Status. Only the wording differs.
_SERVERS_WORDS = {403: "forbidden", 404: '" not found'}


class Reply(NamedTuple):
    code: int
    content: bytes
    retry_after: str = ""


class Transport(Protocol):
    def get(self, path: str, accept: str) -> Reply:
        """TimeoutError if no whole reply comes in time."""


@contextmanager
def open_transport(kubectl: Kubectl) -> Iterator[Transport]:
    with ExitStack() as stack:
        yield (os.name == "posix" and _start_proxy(kubectl, stack)) or RawGets(kubectl)


class Proxy:
    """One `kubectl proxy` for all requests, on a socket that only this user can open. It refuses writes."""

    def __init__(self, address: str, timeout: float) -> None:
        self._address, self._timeout = address, timeout

    def get(self, path: str, accept: str) -> Reply:
        deadline = time.monotonic() + self._timeout
        try:
            with socket.socket(socket.AF_UNIX) as channel:
                channel.settimeout(self._timeout)
                channel.connect(self._address)
                channel.sendall(
                    f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept: {accept}\r\n\r\n".encode()
                )
                with http.client.HTTPResponse(channel) as response:
                    response.begin()
                    content = _read_until(deadline, response, channel)
                    return Reply(response.status, content, response.getheader("Retry-After", ""))
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException):
            raise CannotRunError(f"the connection broke while reading {path.partition('?')[0]}") from None


class RawGets:
    """One `kubectl get --raw` for each request: slower, and needs no Unix socket."""

    def __init__(self, kubectl: Kubectl) -> None:
        self._kubectl = kubectl

    def get(self, path: str, accept: str) -> Reply:
        done = self._kubectl.run("get", f"--raw={path}")
        if done.returncode == 0:
            return Reply(200, done.stdout)
        found = _SERVER_ERROR.search(done.stderr.decode(errors="replace"))
        if not found:
            raise CannotRunError(complaint(done.stderr))
        code, message = 401 if found[3] else _CODES.get(found[1], 500), (found[2] or found[3]).strip()
        if code in _SERVERS_WORDS and _SERVERS_WORDS[code] not in message:
            return Reply(code, message.encode())
        return Reply(code, orjson.dumps({"kind": "Status", "message": message}))


def _read_until(deadline: float, response: http.client.HTTPResponse, channel: socket.socket) -> bytes:
    blocks: list[bytes] = []
    while (left := deadline - time.monotonic()) > 0:
        channel.settimeout(left)
        if not (block := response.read1(1 << 20)):
            if response.length:
                raise http.client.IncompleteRead(b"")
            return b"".join(blocks)
        blocks.append(block)
    raise TimeoutError


def _start_proxy(kubectl: Kubectl, stack: ExitStack) -> Proxy | None:
    """None if it does not start. Plain requests then either work or give kubectl's reason."""
    try:
        folder = tempfile.mkdtemp(prefix="rehearse-")
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        address = str(Path(folder, "api"))
        flags = (f"--unix-socket={address}", "--append-server-path", "--reject-methods=POST,PUT,PATCH,DELETE")
        proxy = subprocess.Popen(
            kubectl.command("proxy", *flags), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        _end_with(stack, proxy)
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "sh", str(proxy.pid), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        _end_with(stack, watchdog)
    except OSError:
        return None
    assert proxy.stdout and proxy.stderr
    if not select.select([proxy.stdout], [], [], kubectl.timeout)[0] or not proxy.stdout.readline():
        return None
    threading.Thread(target=_relay_prompts, args=(os.dup(proxy.stderr.fileno()),), daemon=True).start()
    return Proxy(address, kubectl.timeout)


def _end_with(stack: ExitStack, process: subprocess.Popen[bytes]) -> None:
    stack.enter_context(process)
    stack.callback(process.kill)


def _relay_prompts(descriptor: int) -> None:
    """A credential plugin may ask the user to log in. kubectl's own log only repeats what replies say."""
    with open(descriptor, "rb", buffering=0) as stream:
        while text := stream.read(1 << 16):
            if prompt := _LOG_LINE.sub(b"", text):
                print(prompt.decode(errors="replace"), end="", file=sys.stderr, flush=True)
