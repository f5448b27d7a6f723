"""What these tests share: running a few lines of Python as the program under test."""

import json
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Any

import suite

PRELUDE = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); from subject import *\n"


def program(code: str) -> list[str]:
    return ["--", sys.executable, "-S", "-c", PRELUDE + textwrap.dedent(code)]


def faults(*rules: str) -> list[str]:
    return [word for rule in rules for word in ("--fault", rule)]


def calls(result: suite.Result, name: str) -> list[dict[str, Any]]:
    return [entry for entry in result.run["trace"] if entry.get("call") == name]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, **keys: Any) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"format": 1, **keys}))
        return path

    def judge(self, verdict: str, code: str, *args: object, exits: object = 0) -> suite.Result:
        """Runs the code, whose own assertions hold if it exits as expected."""
        result = suite.reapcheck("run", *args, *program(code))
        self.assertEqual(result.verdict, verdict, result.text)
        ending = result.run["program"]
        self.assertEqual(ending.get("exit", -ending.get("signal", 0)), exits, ending["output"])
        status = {"clean": 0, "blocked": 0, "unreached": 3}.get(verdict, 1)
        self.assertEqual(result.status, status, result.text)
        return result
