"""Scenario files of format 1 run to their stored verdicts, and their keys take effect."""

import json
import tempfile
import unittest
from pathlib import Path

import suite
from samples import load, reapcheck

TIDY = ("--", "sh", "program.sh", "tidy")


def outcome(run):
    kept = {key: run.get(key) for key in ("name", "about", "source", "faults", "verdict")}
    for fate in ("leaks", "blocked", "allowed"):
        kept[fate] = sorted((each["kind"], each["name"]) for each in run[fate])
    return {**kept, "unfired": run["unfired"]}


class Scenarios(unittest.TestCase):
    def run_changed(self, name, *args, **changes):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), name)
        path.write_text(json.dumps({**load(f"scenarios/{name}"), **changes}))
        return reapcheck("run", path, *args)

    def test_each_runs_as_it_did(self):
        stored = load("reports/scenarios.json")["runs"]
        fresh = reapcheck(*load("commands.json")["scenarios"])
        self.assertEqual(list(map(outcome, fresh.runs)), list(map(outcome, stored)), fresh.text)
        self.assertEqual([r["verdict"] for r in stored], ["blocked", "clean", "leak", "unreached"])

    def test_the_verdict_rests_on_each_key(self):
        expect = load("scenarios/every-key.json")["expect"]
        for verdict, changes in (
            ("leak", {"allow": []}),
            ("wrong", {"expect": {**expect, "exit": 0}}),
            ("wrong", {"expect": {**expect, "output": "^made crate$"}}),
            ("wrong", {"expect": {**expect, "calls": {"container.create": "2+"}}}),
            ("wrong", {"expect": {**expect, "verdict": "clean"}}),
        ):
            with self.subTest(changes):
                result = self.run_changed("every-key.json", *TIDY, **changes)
                self.assertEqual(result.verdict, verdict, result.text)

    def test_best_effort_lets_a_program_exit_0_over_a_blocked_removal(self):
        quiet = ("--", "sh", "-c", "sh program.sh tidy; true")
        self.assertEqual(self.run_changed("every-key.json", *quiet, expect={}).verdict, "blocked")
        strict = self.run_changed("every-key.json", *quiet, expect={}, best_effort=False)
        self.assertEqual(strict.verdict, "wrong")

    def test_program_says_what_may_run(self):
        self.assertEqual(reapcheck("run", "scenarios/every-key.json").status, 2)
        self.assertEqual(reapcheck("run", "scenarios/driver.json", *TIDY).status, 2)

    def test_the_driver_meets_the_expectations_of_its_keys(self):
        result = reapcheck("run", "scenarios/driver.json")
        self.assertEqual(result.verdict, "clean", result.text)

    def test_the_expectations_of_the_driver_can_fail(self):
        driver = {**load("scenarios/driver.json")["driver"], "input": "another"}
        self.assertEqual(self.run_changed("driver.json", driver=driver).verdict, "wrong")


if __name__ == "__main__":
    suite.main()
