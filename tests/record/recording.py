"""What these tests share: a few lines of Python as the program, and `reapcheck record`."""

import json
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import suite

PRELUDE = f"""
import sys; sys.path.insert(0, {str(suite.ROOT / "tests" / "cli")!r})
from subject import *
def run(name="box", port=0, **config):
    ports = {{"ExposedPorts": {{f"{{port}}/tcp": {{}}}}, "HostConfig": {{"PublishAllPorts": True}}}}
    assert create(name, **(ports if port else {{}}), **config) == 201
    assert call(f"POST /containers/{{name}}/start")[0] == 204
    if port:
        return int(inspect(name)["NetworkSettings"]["Ports"][f"{{port}}/tcp"][0]["HostPort"])
def answer(*argv):
    exec_id, stream = execute(*argv)
    output = read_all(stream)[8:].decode(errors="replace")
    while (state := call(f"GET /exec/{{exec_id}}/json")[1])["Running"]:
        pass
    return output, state["ExitCode"]
token = os.urandom(8).hex() + "1"
"""


def program(code):
    return ["--", sys.executable, "-S", "-c", PRELUDE + textwrap.dedent(code)]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "world.json")

    def command(self, *args):
        done = subprocess.run(
            [suite.REAPCHECK, "record", *map(str, args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=suite.DEADLINE,
            check=False,
        )
        self.text = done.stdout
        return done.returncode

    def record(self, engine, code, status=0):
        """The world. With status 0, the code's assertions held on the engine and on the fake."""
        args = ("--engine", engine.address, "--save", self.path, *program(code))
        self.assertEqual(self.command(*args), status, self.text)
        return json.loads(self.path.read_text()) if self.path.exists() else None
