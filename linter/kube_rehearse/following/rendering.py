"""Renders many applications side by side. Nearly all of the time is kustomize's and helm's."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from kube_rehearse.following.application import Application
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.progress import show_progress

Rendered = Input | CannotRunError
_FEW = 16
_QUICKEST_PROGRAM_SECONDS = 0.008


def has_failed(rendered: Rendered) -> bool:
    return not isinstance(rendered, Input) or rendered.first_error is not None


def objects_of(rendered: Rendered | None) -> Input:
    return rendered if isinstance(rendered, Input) else Input()


def render_each(applications: list[Application], state: ClusterState) -> list[Rendered]:
    def render(index: int) -> Rendered:
        show_progress(f"Rendering {applications[index].id}; {len(applications) - index - 1:,} left")
        try:
            return applications[index].render(state)
        except CannotRunError as error:
            return error

    if len(applications) < 2:
        return list(map(render, range(len(applications))))
    # While the cache has everything, threads would only fight over the interpreter.
    done = [render(0)] if len(applications) > _FEW else []  # slow in any case, with its imports
    while 0 < len(done) < len(applications):
        started = time.monotonic()
        done.append(render(len(done)))
        if time.monotonic() - started > _QUICKEST_PROGRAM_SECONDS:
            break
    # One more than there are cores, as each thread also spends time in Python.
    pool = ThreadPoolExecutor((os.cpu_count() or 1) + 1)
    try:
        return done + list(pool.map(render, range(len(done), len(applications))))
    finally:
        pool.shutdown(cancel_futures=True)
