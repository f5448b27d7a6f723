"""What the tests of explore share."""

import json
import sys
from pathlib import Path

import suite

PROGRAMS = json.loads((suite.ROOT / "tests" / "leaky" / "programs.json").read_text())
ERRORS_ONCE = ("--kinds", "errors", "--depth", 1)


def subject(habit: str, *args: object) -> list[object]:
    return ["--", sys.executable, "-IS", Path(__file__).with_name("subject.py"), habit, *args]


def bug(name: str) -> list[object]:
    return ["--", sys.executable, Path(__file__).with_name("bugs.py"), name]


def leaky(name: str, *args: str) -> list[object]:
    return ["--", suite.TEST_BIN / f"leaky-{name}", *args]


def explore(*args: object) -> suite.Result:
    return suite.reapcheck("explore", *args)


def findings(result: suite.Result) -> list[dict]:
    return [run["finding"] for run in result.runs[1:]]


def causes(result: suite.Result) -> list[str]:
    return [finding["cause"] for finding in findings(result)]


def plans(result: suite.Result) -> dict[tuple[str, ...], str]:
    """The verdicts of the search's own plans, without those that shrinking added."""
    tried = [plan for plan in result.report["tried"] if "shrinking" not in plan]
    return {tuple(plan["faults"]): plan["verdict"] for plan in tried}
