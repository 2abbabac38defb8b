"""Reads from the API server: retries, pages, and what each failure means."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import urlencode

import orjson

from kube_rehearse.cluster.dumps import items_of
from kube_rehearse.cluster.transport import Reply, Transport
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Json, dig_text

PAGE = 500
TIMED_OUT = 0
"""As a ReadError's code: no reply came."""
_AT_ONCE = 8
_CONVERSION_FAILED = re.compile(r"conversion webhook for .* failed")

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class ReadError(CannotRunError):
    """A read that failed. It ends the run, unless the caller can say what it leaves unknown."""

    def __init__(self, code: int, message: str, *, from_server: bool = True) -> None:
        super().__init__(message)
        self.code = code
        self.from_server = from_server
        """False for the words of a proxy or gateway, which say nothing of the object."""

    @property
    def in_conversion(self) -> bool:
        return _CONVERSION_FAILED.search(str(self)) is not None


class Client:
    def __init__(self, transport: Transport, timeout: float) -> None:
        self._transport, self._timeout = transport, timeout
        self._stopped = threading.Event()

    def get(self, path: str, accept: str = "application/json") -> Json:
        reply = self._reply(path, accept)
        body = _parsed(reply)
        if reply.code != 200:
            raise _error(path, reply)
        if not isinstance(body, dict):
            raise CannotRunError(f"the reply to {_plain(path)} is not from a Kubernetes API server")
        return body

    def list(self, path: str, selector: str = "") -> list[Any]:
        query = {"labelSelector": selector} if selector else {}
        try:
            return [*self._pages(path, {**query, "limit": str(PAGE)})]
        except ReadError as error:
            if error.code != 410:
                raise
        # The server has forgotten the list that it was paging, so take it whole, as client-go does.
        return [*self._pages(path, query)]

    def each(self, read: Callable[[_In], _Out], requests: Iterable[_In]) -> Iterator[_Out]:
        """Several at once, with the results in order. After a failure nothing waits for the rest."""
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            yield from pool.map(read, requests)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def stop(self) -> None:
        self._stopped.set()

    def _pages(self, path: str, query: dict[str, str]) -> Iterator[Any]:
        tokens = set()
        while True:
            page = self.get(f"{path}?{urlencode(query)}")
            token = dig_text(page, "metadata", "continue")
            if not isinstance(page.get("items", 0), list | None) or token in tokens:
                raise CannotRunError(f"the server's list of {path} is malformed")
            yield from items_of(page)
            if not token:
                return
            tokens.add(token)
            query = {**query, "continue": token}

    def _reply(self, path: str, accept: str) -> Reply:
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                reply = self._transport.get(path, accept)
            except TimeoutError:
                message = f"no reply to {_plain(path)} within {self._timeout:g} s (--request-timeout)"
                raise ReadError(TIMED_OUT, message) from None
            busy = reply.code == 429 or (reply.code >= 500 and reply.retry_after)
            if not busy or _error(path, reply).in_conversion:
                return reply
            pause = max(float(reply.retry_after), 0.1) if reply.retry_after.isdecimal() else 1.0
            if time.monotonic() + pause > deadline or self._stopped.wait(pause):
                return reply


def _error(path: str, reply: Reply) -> ReadError:
    status = _parsed(reply)
    said = dig_text(status, "message") or reply.content[:1000].decode(errors="replace")
    said = "".join(filter(str.isprintable, " ".join(said.split())))[:400]
    from_server = dig_text(status, "kind") == "Status"
    if reply.code == 401:
        message = "the server refuses the credentials (401); they may have expired, so log in again"
    elif reply.code == 429:
        message = f"the server stayed too busy to give {_plain(path)} (429): {said}"
    elif reply.code == 500 and not from_server:
        message = f"the server cannot be reached: {said}"
    else:
        message = f"the server answers {_plain(path)} with {reply.code}: {said}"
    return ReadError(reply.code, message, from_server=from_server)


def _parsed(reply: Reply) -> Any:
    try:
        return orjson.loads(reply.content)
    except orjson.JSONDecodeError:
        return None


def _plain(path: str) -> str:
    return path.partition("?")[0]
