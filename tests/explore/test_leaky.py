"""The default search finds each leaky program, and pruning and sharding lose nothing."""

import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

import suite
from searching import PROGRAMS, explore, findings

suite.DEADLINE = 1000
SHARDS = 2
# Shards take no notice of the program. These leak on an error, on a cancel, and in the clean-up.
SHARDED = {"no-rollback-port", "second-cancel", "swallowed-409"}


def command_of(row):
    return [*row["options"], "--", suite.TEST_BIN / row["command"][0], *row["command"][1:]]


def fingerprints(result):
    return {finding["fingerprint"] for finding in findings(result)}


class Leaky(unittest.TestCase):
    def check(self, row):
        command = command_of(row)
        with tempfile.TemporaryDirectory() as folder:
            found = explore("--save", folder, *command)
            failed = [run for run in found.runs if "saved" in run]
            self.assertEqual(found.status, 1, found.text)
            self.assertEqual(len(failed), 1, found.text)
            self.assertEqual(failed[0]["verdict"], row["verdict"])
            self.assertIn(row["kind"], [leak["kind"] for leak in failed[0]["leaks"]])
            again = suite.reapcheck("run", failed[0]["saved"], *command)
            self.assertEqual(again.verdict, row["verdict"], again.text)
            careful = command_of({**row, "command": ["leaky-careful", *row["command"][1:]]})
            fixed = suite.reapcheck("run", failed[0]["saved"], *careful)
            self.assertIn(fixed.status, (0, 3), fixed.text)
        if row.get("fault_free"):
            self.assertEqual(failed[0]["faults"], [])
            self.assertGreater(len(found.report["tried"]), 100)
            return
        self.assertEqual(failed[0]["finding"]["status"], "confirmed")
        self.assertEqual(fingerprints(explore("--no-prune", *command)), fingerprints(found))
        if row["program"] in SHARDED:
            shards = [explore("--shard", f"{k + 1}/{SHARDS}", *command) for k in range(SHARDS)]
            self.assertEqual(set().union(*map(fingerprints, shards)), fingerprints(found))

    def test_every_program_that_the_default_kinds_expose(self):
        rows = [row for row in PROGRAMS if row["explore"]]
        # Each search ends with a few runs that only wait.
        with ThreadPoolExecutor(3) as pool:
            checks = {row["program"]: pool.submit(self.check, row) for row in rows}
        self.assertLessEqual(SHARDED, checks.keys())
        for name, check in checks.items():
            with self.subTest(name):
                check.result()

    def test_the_others_are_found_with_what_they_need(self):
        needs = {
            "guardian-in-group": ["--kinds", "kills"],
            "no-deadline": ["--kinds", "hangs", "--timeout", "15s"],
            "heap-block": ["--kinds", "errors", "--max-runs", 3, "--valgrind"],
        }
        rows = {row["program"]: {**row, "options": []} for row in PROGRAMS}
        for name, options in needs.items():
            with self.subTest(name):
                found = explore("--depth", 1, *options, *command_of(rows[name]))
                self.assertEqual(
                    [run["verdict"] for run in found.runs[1:]], [rows[name]["verdict"]]
                )


if __name__ == "__main__":
    suite.main()
