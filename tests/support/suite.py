"""What the command-line tests share: the build's paths, and running reapcheck for its report."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REAPCHECK_BUILD", ROOT / "build"))
REAPCHECK = BUILD / "bin" / "reapcheck"
SANDMAN = BUILD / "bin" / "sandman"
TEST_BIN = BUILD / "tests" / "bin"
ENGINE = os.environ.get("REAPCHECK_TEST_ENGINE", "")
DEADLINE = 240
EXIT_SKIPPED = 77


@dataclass
class Result:
    status: int
    text: str
    report: dict[str, Any]

    @property
    def runs(self) -> list[dict[str, Any]]:
        return self.report.get("runs", [])

    @property
    def run(self) -> dict[str, Any]:
        assert len(self.runs) == 1, self.text
        return self.runs[0]

    @property
    def verdict(self) -> str:
        return self.run["verdict"]

    @property
    def kinds(self) -> set[str]:
        return {leak["kind"] for leak in self.run["leaks"]}


def reapcheck(command: str, *args: object, **options: Any) -> Result:
    """Runs `reapcheck COMMAND --json FILE ARG...`; options go to subprocess.run."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        done = subprocess.run(
            [REAPCHECK, command, "--json", path, *map(str, args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=DEADLINE,
            check=False,
            **options,
        )
        report = json.loads(path.read_text()) if path.exists() else {}
    return Result(done.returncode, done.stdout.decode(errors="replace"), report)


def on_full_disk(case: unittest.TestCase) -> dict[str, Any]:
    """Options for subprocess.run, under which no file grows past 100 bytes."""
    # A coverage build's counters must not be cut short too: every later run would complain.
    counters = tempfile.TemporaryDirectory()
    case.addCleanup(counters.cleanup)
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        "env": {**os.environ, "GCOV_PREFIX": counters.name},
    }


def skip_file(why: str) -> NoReturn:
    print(f"skipped: {why}")
    sys.exit(EXIT_SKIPPED)


def need_engine() -> None:
    if not ENGINE:
        skip_file("REAPCHECK_TEST_ENGINE names no engine")


def main() -> NoReturn:
    """Runs the calling file's tests. One skipped case marks the file, so that none goes unseen."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful() or result.testsRun == 0:
        sys.exit(1)
    sys.exit(EXIT_SKIPPED if result.skipped else 0)
