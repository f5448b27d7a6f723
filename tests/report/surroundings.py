"""Runs each command that writes reports, in a folder of the test's own."""

import json
import signal
import subprocess
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path

import suite
from reports import leaky
from waiting import until

ENDINGS = {"--json": "}\n", "--junit": "</testsuites>\n", "--html": "</html>\n"}
COMMANDS = ["run", "explore", "compare", "serve"]
# Mounts made behind this are seen by nothing else, and go with the process.
OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]
# With no user mapped, even root is held to a file's permissions.
NO_PRIVILEGE = ["unshare", "--user"]
WRITERS = [(c, o) for c in COMMANDS for o in ENDINGS if c != "compare" or o == "--json"]


def shell(code):
    """A wrapper that runs `code`, in which "$@" is reapcheck's command line."""
    return ["sh", "-ec", code, "sh"]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.aside = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.aside / "empty.json").write_text(json.dumps({"format": 1, "runs": []}))

    def need_namespaces(self):
        if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode != 0:
            self.skipTest("user namespaces are not allowed here")

    @contextmanager
    def started(self, command, *args, wrapper=(), program=None, **options):
        """The command, on its way to its end. All but `serve`, which tests nothing, would pass."""
        socket = self.aside / "socket"
        rest = {
            "run": program or leaky("careful"),
            "explore": ["--depth=1", "--kinds=errors", *(program or leaky("careful"))],
            "compare": [self.aside / "empty.json"] * 2,
            "serve": ["--socket", socket],
        }[command]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        argv = [*wrapper, suite.REAPCHECK, command, *args, *rest]
        with subprocess.Popen(argv, cwd=self.folder, text=True, **options) as process:
            try:
                if command == "serve":
                    until(lambda: socket.exists() or process.poll() is not None, "the socket")
                    process.send_signal(signal.SIGTERM)
                yield process
            finally:
                process.kill()

    def finish(self, command, *args, **options):
        with self.started(command, *args, **options) as process:
            out, err = process.communicate(timeout=60)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def assert_usual(self, done):
        self.assertEqual(done.returncode, 3 if done.args == "serve" else 0, done.stderr)
