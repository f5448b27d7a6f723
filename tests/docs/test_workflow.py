"""The shell steps of ci/github-actions.yml, in a project that goes from nothing to a baseline."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from textwrap import dedent

import suite

WORKFLOW = (suite.ROOT / "ci" / "github-actions.yml").read_text()
OPTIONS = "--depth 1 --kinds errors"
LEAKY = suite.TEST_BIN.resolve() / "leaky-no-rollback-port"
CAREFUL = suite.TEST_BIN.resolve() / "leaky-careful"


def script_of(step):
    found = re.search(
        rf"- name: {step}\n(?: {{8}}.*\n)*? {{8}}run: \|\n((?: {{10}}.*\n)+)", WORKFLOW
    )
    return dedent(found[1])


GATE, SCENARIOS = script_of("No new or worse leaks"), script_of("Fixed leaks stay fixed")


class Steps(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.project = Path(scratch.name)

    def expect(self, status, script, program):
        environment = {
            **os.environ,
            "PATH": f"{suite.REAPCHECK.resolve().parent}:{os.environ['PATH']}",
            "GITHUB_OUTPUT": "outputs",
            "OPTIONS": OPTIONS,
            "PROGRAM": f"env A=1 {program}",
        }
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.project,
            env=environment,
            capture_output=True,
            text=True,
            timeout=suite.DEADLINE,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)

    def test_with_no_baseline_only_a_finding_fails_the_gate(self):
        self.expect(0, GATE, CAREFUL)
        self.expect(1, GATE, LEAKY)
        self.assertEqual((self.project / "outputs").read_text(), "status=0\nstatus=1\n")
        self.assertIn("leak/no-clean-up", (self.project / "reapcheck.sarif").read_text())

    def test_a_baseline_accepts_what_a_saved_scenario_still_fails(self):
        options = f"{OPTIONS} --write-baseline reapcheck-baseline.json --save tests/leaks"
        self.expect(0, f"reapcheck explore {options} -- $PROGRAM", LEAKY)
        self.expect(0, GATE, LEAKY)
        self.expect(1, SCENARIOS, LEAKY)
        self.expect(0, SCENARIOS, CAREFUL)

    def test_having_no_scenarios_is_no_failure(self):
        self.expect(0, SCENARIOS, LEAKY)
        (self.project / "tests" / "leaks").mkdir(parents=True)
        (self.project / "tests" / "leaks" / "README.md").touch()
        self.expect(0, SCENARIOS, LEAKY)


if __name__ == "__main__":
    suite.main()
