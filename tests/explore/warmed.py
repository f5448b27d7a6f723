"""What the tests of warm starts share: a folder with a program and its libraries."""

import ast
import os
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import suite

# It takes long enough to be worth importing ahead. MADE_IN tells a forked run from a cold one.
BOX = """
    import os, posix, socket, time

    def spend():
        start = time.process_time()
        while time.process_time() - start < 0.02:
            pass
        return posix.getpid()

    MADE_IN = spend()

    def is_warm():
        return MADE_IN != os.getpid()

    def send(method, path, body="", place=None):
        line = socket.socket(socket.AF_UNIX)
        head = f"{method} {path} HTTP/1.1\\r\\nHost: d\\r\\nConnection: close\\r\\n"
        head += f"Content-Type: application/json\\r\\nContent-Length: {len(body)}\\r\\n\\r\\n"
        try:
            line.connect(place or os.environ["REAPCHECK_SOCKET"])
            line.sendall((head + body).encode())
            return int(line.recv(65536)[9:12] or 0)
        except OSError:
            return 0
        finally:
            line.close()

    def create(**options):
        body = '{"Image":"x","Cmd":["sleep","600"]}'
        return send("POST", "/containers/create?name=box", body, **options) == 201

    def work():
        return send("POST", "/containers/box/start") == 204 and all(
            send("GET", "/containers/box/json") == 200 for _ in range(2)
        )

    def remove():
        return any(send("DELETE", "/containers/box?force=1") in (204, 404) for _ in range(3))

    def live(**options):
        try:
            worked = create(**options) and work()
        finally:
            removed = remove()
        return 0 if worked and removed else 1

    def note(**facts):
        with open(os.environ["NOTES"], "a") as file:
            file.write(repr({"warm": is_warm(), **facts}) + "\\n")
"""
LIVE = "\nimport box\nraise SystemExit(box.live())\n"
FEW = ("--kinds", "errors", "--depth", 1, "--max-runs", 8)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        (self.folder / "tmp").mkdir()
        self.environment = {
            **os.environ,
            "PYTHONPATH": str(self.folder / "site-packages"),
            "NOTES": str(self.folder / "notes"),
            "TMPDIR": str(self.folder / "tmp"),
        }
        self.library(box=BOX)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip())
        path.chmod(0o755)
        return path

    def library(self, **modules):
        for name, text in modules.items():
            self.write(f"site-packages/{name}.py", text)

    def search(self, *command, options=FEW):
        (self.folder / "notes").write_text("")
        result = suite.reapcheck(
            "explore", *options, "--", *command, env=self.environment, cwd=self.folder
        )
        self.assertIn("search", result.report, result.text)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        self.starts = result.report["search"]["starts"]
        return result

    def explore(self, program, **options):
        self.write("main.py", program)
        return self.search(sys.executable, "main.py", **options)

    def notes(self, warm):
        """What the runs of one kind gave to box.note."""
        notes = map(ast.literal_eval, (self.folder / "notes").read_text().splitlines())
        found = [each for each in notes if each.pop("warm") == warm]
        self.assertTrue(found)
        return found

    def assert_warm(self, result):
        self.assertTrue(result.report["search"]["warm"], result.text)
        self.assertGreater(self.starts["forked"], 1)

    def assert_cold(self, result, why):
        self.assertFalse(result.report["search"]["warm"], result.text)
        self.assertEqual(self.starts["why_cold"], why, result.text)

    def assert_alike(self, result):
        """It was warm, and every run noted the same."""
        self.assert_warm(result)
        cold = self.notes(warm=False)[0]
        for each in self.notes(warm=True):
            self.assertEqual(each, cold)
        return cold
