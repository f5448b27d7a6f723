"""Starting the sandman command."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import suite

DEADLINE = 60


def environment(address, **more):
    kept = {k: v for k, v in os.environ.items() if not k.startswith("DOCKER_")}
    return {**kept, "DOCKER_HOST": address, "DOCKER_CONFIG": os.devnull, **more}


def sandman(address, *args, env=None, **options):
    """Runs the command to its end."""
    options = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(
        [suite.SANDMAN, *map(str, args)],
        env=environment(address, **(env or {})),
        text=True,
        timeout=DEADLINE,
        check=False,
        **options,
    )


def take_default_signals():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(address, *argv, env=None):
    """A program in a process group of its own, which is killed afterwards."""
    with subprocess.Popen(
        argv,
        env=environment(address, **(env or {})),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
        preexec_fn=take_default_signals,  # noqa: PLW1509
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
