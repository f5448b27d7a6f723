"""The sandman command on a pseudo-terminal of the test's own."""

import fcntl
import os
import select
import signal
import subprocess
import termios
from contextlib import ExitStack, suppress

import suite
from processes import DEADLINE, environment, take_default_signals
from waiting import until


def take_terminal():
    take_default_signals()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal(ExitStack):
    """Runs `WRAPPER... sandman run --tty ARG...` in a window of 31 by 101."""

    def __init__(self, address, *args, wrapper=()):
        super().__init__()
        master, self.slave = os.openpty()
        self.master = self.enter_context(open(master, "r+b", buffering=0))  # noqa: SIM115
        self.callback(os.close, self.slave)
        self.resize(31, 101)
        self.original = self.modes()
        self.unread = b""
        self.process = self.enter_context(
            subprocess.Popen(
                [*wrapper, suite.SANDMAN, "run", "--tty", *args],
                env=environment(address),
                stdin=self.slave,
                stdout=self.slave,
                stderr=self.slave,
                start_new_session=True,
                preexec_fn=take_terminal,  # noqa: PLW1509
            )
        )
        self.callback(self.kill)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def modes(self):
        return termios.tcgetattr(self.slave)

    def await_raw(self):
        until(lambda: not self.modes()[3] & termios.ISIG, "a raw terminal")

    def await_restored(self):
        until(lambda: self.modes() == self.original, "a restored terminal")

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.slave, (rows, columns))

    def type(self, keys):
        self.master.write(keys.encode())

    def expect(self, text):
        """Reads up to the end of the text, and gives what came before it."""
        while text.encode() not in self.unread:
            assert select.select([self.master], [], [], DEADLINE)[0], (text, self.unread)
            self.unread += self.master.read(4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def wait(self):
        return self.process.wait(DEADLINE)
