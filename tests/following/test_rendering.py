"""Renders come back in order, whether they were made in turn or side by side."""

import time
from types import SimpleNamespace

import pytest

from kube_rehearse.following.rendering import render_each


@pytest.mark.parametrize(("number", "slow"), [(1, 0), (5, 2), (40, None), (40, 1), (40, 20), (40, 39)])
def test_each_application_is_rendered_once_and_keeps_its_place(number, slow):
    rendered = []

    def application(index):
        def render(_state):
            time.sleep(0.02 * (index == slow))
            rendered.append(index)
            return index

        return SimpleNamespace(id=index, render=render)

    assert render_each(list(map(application, range(number))), None) == sorted(rendered) == list(range(number))
