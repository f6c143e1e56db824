"""Real commands in processes of their own."""

import subprocess
import time
from contextlib import contextmanager

import psutil

from tests.conftest import HMMGRAPH

PATIENCE = 120


@contextmanager
def started(*arguments, program=HMMGRAPH, **options):
    """A process in a session of its own, which does not outlive the block."""
    command = [*program, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(process):
    """The exit status and both outputs. It returns only when every worker has closed them too."""
    out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def workers(process):
    """The command's worker processes, as soon as it has any."""

    def found():
        assert process.poll() is None, finished(process)
        try:
            return [child for child in psutil.Process(process.pid).children() if "LokyProcess" in str(child.cmdline())]
        except psutil.NoSuchProcess:
            return []

    return until(found)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
