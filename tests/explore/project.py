"""A small Python project, for the tests of baselines and SARIF to edit and search."""

import json
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import suite

BASELINE = "baseline.json"

CLIENT = '''\
import os
import socket


def send(method, path, body=""):
    """Returns the reply's status."""
    head = f"{method} {path} HTTP/1.0\\r\\nContent-Type: application/json\\r\\n"
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(os.environ["REAPCHECK_SOCKET"])
        line.sendall(f"{head}Content-Length: {len(body)}\\r\\n\\r\\n{body}".encode())
        return int(line.recv(65536)[9:12] or 0)


def need(status):
    if not 200 <= status < 300:
        raise SystemExit(f"the engine said {status}")


def create(name, volume=""):
    volumes = f'"{volume}": {{}}' if volume else ""
    body = f'{{"Image": "x", "Volumes": {{{volumes}}}}}'
    need(send("POST", f"/containers/create?name={name}", body))


def start(name):
    need(send("POST", f"/containers/{name}/start"))


def look(name):
    need(send("GET", f"/containers/{name}/json"))


def remove(name):
    if all(send("DELETE", f"/containers/{name}?force=1&v=1") >= 405 for _ in range(3)):
        raise SystemExit(f"cannot remove {name}")
'''

# Its one bug: nothing removes the container if the start fails.
APP = """\
from client import *


def serve():
    create("web")
    start("web")
    remove("web")


serve()
"""


def edited(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


FIXED = edited(
    APP,
    '    start("web")\n    remove("web")\n',
    '    try:\n        start("web")\n    finally:\n        remove("web")\n',
)


class Project(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.top = self.scratch / "checkout"
        (self.top / ".git").mkdir(parents=True)
        (self.top / "client.py").write_text(CLIENT)
        self.write(APP)

    def write(self, code):
        (self.top / "app.py").write_text(code)

    @property
    def baseline(self):
        return json.loads((self.top / BASELINE).read_text())

    def store(self, baseline):
        (self.top / BASELINE).write_text(json.dumps(baseline))

    def search(self, *options, kinds="errors", program=(sys.executable, "-B", "app.py")):
        options = ("--depth", 1, "--kinds", kinds, *options, "--", *program)
        return suite.reapcheck("explore", *options, cwd=self.top)

    def check(self, status, *options, **more):
        """Searches, and checks the exit status and that JUnit agrees with it."""
        junit = self.scratch / "junit.xml"
        result = self.search("--junit", junit, *options, **more)
        self.assertEqual(result.status, status, result.text)
        cases = ElementTree.parse(junit).getroot()
        failures = len(cases.findall(".//failure"))
        self.assertEqual((failures > 0, cases.get("failures")), (status != 0, str(failures)))
        self.assertEqual(cases.get("tests"), str(len(cases.findall(".//testcase"))))
        return result


def findings(result):
    """Each finding's standing against the baseline, and where it is."""
    each = result.runs[0].get("fault_free_findings", []) + [r["finding"] for r in result.runs[1:]]
    return sorted((finding.get("baseline"), finding["where"]) for finding in each)


def stale(result):
    return [entry["where"] for entry in result.report["baseline"]["stale"]]
