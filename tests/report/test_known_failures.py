"""A scenario's `known_failure`, in the exit status and in each report."""

import json
import tempfile
import unittest
from pathlib import Path

import suite
from reports import Reports, script, text_of

KNOWN = {"verdict": "leak", "most": {"container": 1}, "reason": "no <b>rollback</b> yet"}
LEAKS = "create('web')"
TIDY = "create('web'); call('DELETE', '/containers/web')"


class KnownFailures(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def scenario(self, known=KNOWN, **keys):
        path = self.folder / "marked.json"
        path.write_text(json.dumps({"format": 1, "known_failure": known, **keys}))
        return path

    def check(self, made, status, verdict, known, element, words):
        result = made.result
        found = (result.status, result.verdict, result.run.get("known_failure"))
        self.assertEqual(found, (status, verdict, known), result.text)
        self.assertEqual([part.tag for part in made.junit.find(".//testcase")], [element])
        self.assertEqual(made.junit.get("failures"), str(status))
        self.assertEqual(made.page.find(".//h1").get("class"), "fails" if status else "passes")
        for text in made.shown.values():
            self.assertIn(words, text)

    def test_it_passes_while_it_fails_and_is_not_called_clean(self):
        made = Reports(self.scenario(), "--strict", *script(LEAKS))
        self.check(made, 0, "leak", "matches", "skipped", "known failure: no <b>rollback</b> yet")
        self.assertIn("1 leak; 1 known failure", made.terminal)
        self.assertIn("1 known failure", text_of(made.page.find(".//h1")))

    def test_it_fails_when_it_stops_failing(self):
        made = Reports(self.scenario(), *script(TIDY))
        self.check(made, 1, "clean", "fixed", "failure", "the known failure no longer occurs")

    def test_it_fails_when_it_fails_otherwise(self):
        volume = "call('POST', '/volumes/create', {'Name': 'data'})"
        for code, verdict, words in (
            (f"{LEAKS}; create('db')", "leak", "known failure, which leaks 1 container"),
            (volume, "leak", "known failure, which leaks 0 volumes"),
            (f"{TIDY}; sys.exit(3)", "wrong", "which has no verdict wrong"),
            (f"{LEAKS}; os.kill(os.getpid(), 9)", "leak", "which has no verdict crash"),
        ):
            with self.subTest(code):
                made = Reports(self.scenario(), *script(code))
                self.check(made, 1, verdict, "differs", "failure", words)

    def test_it_can_list_several_verdicts(self):
        path = self.scenario({**KNOWN, "verdict": ["leak", "wrong"]})
        self.assertEqual(suite.reapcheck("run", path, *script(f"{LEAKS}; sys.exit(3)")).status, 0)

    def test_a_run_that_could_not_show_it_has_not_fixed_it(self):
        for path, status in (
            (lambda: self.scenario(faults=["volume.create: fail 500"]), 3),
            (lambda: self.scenario({**KNOWN, "most": {"memory": 1}}), 0),
        ):
            result = suite.reapcheck("run", path(), *script(TIDY))
            self.assertEqual((result.status, result.run.get("known_failure")), (status, None))

    def test_compare_goes_by_what_the_program_did(self):
        for name, code in (("before", LEAKS), ("after", TIDY), ("other", f"{TIDY}; sys.exit(3)")):
            report = suite.reapcheck("run", self.scenario(), *script(code)).report
            (self.folder / name).write_text(json.dumps(report))
        fixed = suite.reapcheck("compare", "before", "after", cwd=self.folder)
        self.assertEqual(fixed.status, 0)
        self.assertIn("Fixed (1)\n  leak -> clean  marked  (still marked as a known", fixed.text)
        for pair in (("after", "before"), ("before", "other")):
            self.assertEqual(suite.reapcheck("compare", *pair, cwd=self.folder).status, 1)

    def test_a_bad_mark_is_refused(self):
        for known, message in (
            (True, "known_failure"),
            ({}, '"verdict"'),
            ({"verdict": []}, "lists no verdict"),
            ({"verdict": "clean"}, 'unknown value "clean"'),
            ({"verdict": "leak"}, "a known leak needs the most that may survive"),
            ({"verdict": "hang", "most": {}}, 'must have "leak"'),
            ({**KNOWN, "most": {"containers": 1}}, 'did you mean "container"'),
            ({**KNOWN, "most": {"container": -1}}, "container"),
        ):
            with self.subTest(known):
                result = suite.reapcheck("run", self.scenario(known), *script(LEAKS))
                self.assertEqual(result.status, 2)
                self.assertRegex(result.text, f"marked.json:1: .*{message}")


if __name__ == "__main__":
    suite.main()
