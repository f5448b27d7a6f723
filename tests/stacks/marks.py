"""Compares stacks with the marks in a program's source.

A comment `@NAME` ends each line that must be on the stack of the survivor called NAME, and
`@NAME:FUNCTION` also says what that frame's function is called. A line can have several.
"""

import re
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).resolve().parent / "programs"
MARK = re.compile(r" @([\w-]+)(?::(\S+))?")


class InFolder(unittest.TestCase):
    """Each case has a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


def places(survivor: dict[str, Any]) -> list[tuple[str, int]]:
    return [(frame["module"], frame["line"]) for frame in survivor["made_at"]]


def marks_in(*files: Path) -> dict[str, dict[tuple[str, int], str]]:
    """For each name, the function (or "") at each file and line."""
    marks: dict[str, dict[tuple[str, int], str]] = {}
    for file in files:
        for number, line in enumerate(file.read_text().splitlines(), 1):
            for name, function in MARK.findall(line if line.lstrip()[:1] != "@" else ""):
                marks.setdefault(name, {})[file.name, number] = function
    return marks


def check_marks(case: unittest.TestCase, run: dict[str, Any], *files: Path) -> None:
    """Each marked name leaked, and has just its marked lines, besides those marked `@all`."""
    marks = marks_in(*files)
    shared = marks.pop("all", {})
    leaks = {leak["name"]: leak for leak in run["leaks"]}
    case.assertEqual(sorted(leaks), sorted(marks), run["program"]["output"])
    for name, expected in marks.items():
        with case.subTest(name):
            frames = [frame for frame in leaks[name]["made_at"] if not frame["library"]]
            found = {(Path(each["file"]).name, each["line"]): each["function"] for each in frames}
            case.assertEqual(sorted(set(found) - set(shared)), sorted(expected), leaks[name])
            for place, function in expected.items():
                case.assertEqual(found[place], function or found[place])
