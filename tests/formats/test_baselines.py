"""Baselines of format 1 are read whole, and their fingerprints still name the same findings."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import suite
from samples import load, reapcheck

SEARCH = ("--depth", 1, "--kinds", "errors", "--", sys.executable, "baselines/program.py")


class Baselines(unittest.TestCase):
    def test_the_program_still_has_the_findings_that_were_written(self):
        result = reapcheck("explore", "--baseline", "baselines/written.json", *SEARCH)
        check = result.report["baseline"]
        self.assertEqual((result.status, check["known"], check["stale"]), (0, 2, []), result.text)

    def test_a_rewrite_keeps_every_key_of_a_flaky_entry(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "baseline.json")
        stored = load("baselines/every-key.json")
        path.write_text(json.dumps(stored))
        result = reapcheck("explore", "--write-baseline", path, *SEARCH)
        self.assertEqual(result.status, 0, result.text)
        self.assertIn(stored["findings"][0], json.loads(path.read_text())["findings"])


if __name__ == "__main__":
    suite.main()
