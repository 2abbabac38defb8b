"""Runs the command in this process."""

import io
import json
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple

from kube_rehearse.cli.main import run_command


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def report(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)


def rehearse(*arguments, cwd="."):
    with chdir(cwd), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run_command([str(argument) for argument in arguments])
    return Result(status, out.getvalue(), err.getvalue())
