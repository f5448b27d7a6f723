"""explore --baseline and --write-baseline."""

import os
import re
import subprocess
import sys
import textwrap

import suite
from project import APP, BASELINE, FIXED, Project, edited, findings, stale
from searching import subject

CHECK = ("--baseline", BASELINE)
WRITE = ("--write-baseline", BASELINE)
SERVE = "app.py: serve"
# The same mistake as in `serve`.
MIGRATE = '\n\ndef migrate():\n    create("db")\n    start("db")\n    remove("db")\n\n\nmigrate()\n'


class Edits(Project):
    def step(self, name, code, status, expected, gone=()):
        self.write(code)
        result = self.check(status, *CHECK)
        found = (findings(result), stale(result))
        self.assertEqual(found, (expected, list(gone)), f"{name}\n{result.text}")
        return result

    def test_the_check_is_right_after_each_edit(self):
        self.check(0, *WRITE)
        written = (self.top / BASELINE).read_text()
        known = [("known", SERVE)]

        code = '"""Serves."""\n\n' + edited(APP, 'create("web")', "create(\n        'web',\n    )")
        code = code.replace("    ", "\t")
        self.step("reformatted", code, 0, known)

        self.top = self.top.rename(self.scratch / "another place")
        self.step("moved", code, 0, known)
        self.check(0, *WRITE)
        self.assertEqual((self.top / BASELINE).read_text(), written)

        code = edited(APP, '    start("web")\n', '    look("web")\n    start("web")\n')
        code = edited(code, "def serve():\n", 'def serve():\n    send("GET", "/_ping")\n')
        self.step("harmless calls", code, 0, known)

        tidy = 'def serve():\n    create("probe")\n    remove("probe")\n'
        self.step("a harmless create above", edited(APP, "def serve():\n", tidy), 0, known)

        code = edited(APP, 'create("web")', 'create("web", volume="/data")')
        result = self.step("another kind", code, 1, [("worse", SERVE)])
        self.assertRegex(result.text, r"worse +app.py:5: 1 volume, up from 0\n")

        code = edited(APP, '    create("web")\n', "    for name in NAMES:\n        create(name)\n")
        code = edited(code, '    remove("web")\n', "    for name in NAMES:\n        remove(name)\n")
        code = f'NAMES = ["web", "db"]\n{code}'
        result = self.step("more survivors", code, 1, [("worse", SERVE)])
        self.assertRegex(result.text, r"worse +app.py:7: 2 containers, up from 1\n")

        new = ("new", "app.py: migrate")
        result = self.step("the same mistake in a new place", APP + MIGRATE, 1, [*known, new])
        self.assertRegex(result.text, r"new +app.py:14: If container.start@2 is refused")
        self.step("a fix, and that mistake", FIXED + MIGRATE, 1, [new], [SERVE])

        result = self.step("a fix", FIXED, 0, [], [SERVE])
        self.assertIn(self.baseline["findings"][0]["fingerprint"], result.text)
        self.check(0, *WRITE)
        self.step("the bug comes back", APP, 1, [("new", SERVE)])

    def test_a_second_leak_in_the_same_function_is_not_taken_for_the_first(self):
        self.check(0, *WRITE)
        first = 'def serve():\n    create("db")\n    start("db")\n    remove("db")\n'
        self.step(
            "two", edited(APP, "def serve():\n", first), 1, [("known", SERVE), ("new", SERVE)]
        )

    def test_a_known_leak_does_not_hide_the_loss_of_a_finally_after_it(self):
        late = '    create("web")\n    look("web")\n'
        self.write(edited(FIXED, '    create("web")\n', late))
        self.check(0, *WRITE)
        self.assertIn("container.start", self.baseline["search"]["handled"])
        result = self.step("lost", edited(APP, '    create("web")\n', late), 1, [("worse", SERVE)])
        self.assertIn("now also if container.start is refused", result.text)

    def test_a_leak_with_no_fault_can_be_known_and_is_not_the_same_as_one_with(self):
        self.check(0, *WRITE)
        always = edited(APP, '    remove("web")\n', "")
        self.write(always)
        self.check(0, "--ignore", "leak/left-out")
        self.assertEqual([state for state, _ in findings(self.check(1, *CHECK))], ["new"])
        self.check(0, *WRITE)
        self.check(0, *CHECK)
        self.write(always + MIGRATE)
        self.assertIn(("new", "app.py: migrate"), findings(self.check(1, *CHECK)))


class Quick(Project):
    """With a program that starts fast, and whose findings come from the trace."""

    written = ""

    def search(self, *options, habit="two_bugs", **more):
        return super().search("--no-stacks", *options, program=subject(habit)[1:], **more)

    def setUp(self):
        super().setUp()
        if not Quick.written:
            self.check(0, *WRITE)
            Quick.written = (self.top / BASELINE).read_text()
        (self.top / BASELINE).write_text(self.written)
        self.assertEqual(len(self.baseline["findings"]), 2)

    def assert_not_written(self, result):
        self.assertIn(f"{BASELINE} was not written", result.text)
        self.assertEqual((self.top / BASELINE).read_text(), self.written)

    def test_a_search_that_was_cut_short_passes_on_neither_side(self):
        result = self.check(3, *CHECK, "--max-runs", 2, habit="careful")
        self.assertIn("failed: the search was cut short", result.text)
        self.assertEqual(stale(result), [])
        self.assert_not_written(self.check(3, *WRITE, "--max-runs", 4))

    def test_a_search_that_explored_nothing_passes_on_neither_side(self):
        broken = ("--fault", "container.start: fail 500")
        nothing = ("--only", "volume.create")
        for status, options in ((1, broken), (3, nothing)):
            with self.subTest(options):
                self.assertEqual(stale(self.check(status, *CHECK, *options)), [])
                self.assert_not_written(self.check(status, *WRITE, *options))

    def test_a_narrower_search_calls_nothing_stale(self):
        self.assertEqual(len(stale(self.check(0, *CHECK, habit="careful"))), 2)
        wider = {"depth": 2, "kinds": ["errors", "cancels"], "checked": ["image"], "pruned": False}
        wider |= {"stacks": True, "faults": ["container.list: fail 500"]}
        self.store({**self.baseline, "search": wider})
        fewer = ("--only", "container.create", "--skip", "exec.*", "--ignore", "leak/gives-up")
        result = self.check(0, *CHECK, *fewer, habit="careful")
        self.assertEqual(stale(result), [])
        options = "--depth, --kinds, --check, --only, --skip, --ignore, --fault, --no-prune"
        self.assertIn(f"covers less than the baseline's ({options}, --no-stacks)", result.text)

    def test_a_finding_that_a_narrower_baseline_lacks_still_fails(self):
        self.check(0, *WRITE, "--skip", "container.start")
        self.assertIn("covered less than this one (--skip)", self.check(1, *CHECK).text)

    def test_each_shard_checks_its_own_plans(self):
        def shards():
            return [self.search(*CHECK, "--shard", f"{k}/2") for k in (1, 2)]

        self.assertEqual([(each.status, stale(each)) for each in shards()], [(0, [])] * 2)
        self.store({**self.baseline, "findings": []})
        for each in shards():
            failed = any(plan["verdict"] == "leak" for plan in each.report["tried"])
            self.assertEqual(each.status, 1 if failed else 0, each.text)

    def test_another_kind_or_trigger_is_worse_and_a_milder_finding_passes(self):
        before = self.baseline
        for status, changes, words in (
            (1, {"most": {"volume": 1}}, "1 container, up from 0"),
            (1, {"on": ["cancels"]}, "now also on errors"),
            (0, {"most": {"container": 2}}, "2 findings are milder now"),
        ):
            with self.subTest(changes):
                self.store({**before, "findings": [e | changes for e in before["findings"]]})
                self.assertIn(words, self.check(status, *CHECK).text)

    def test_a_rewrite_keeps_reasons_and_flaky_entries_and_names_what_it_drops(self):
        baseline = self.baseline
        entries = baseline["findings"]
        entries[0]["reason"] = 'See "#12" \x1b[2J für <b>'
        entries[1] |= {"flaky": True, "most": {"container": 5}}
        entries.append({"fingerprint": "ff", "on": [], "most": {}, "flaky": True, "reason": "rare"})
        gone = {"fingerprint": "00", "on": [], "most": {}, "reason": "was \x1b[2J fixed"}
        self.store({**baseline, "findings": [gone, *reversed(entries)]})
        result = self.check(0, *CHECK)
        self.assertEqual(result.report["baseline"]["stale"], [gone])
        self.assertIn(
            entries[0]["reason"], [run["finding"].get("reason") for run in result.runs[1:]]
        )
        self.assertIn("reason: was \\x1b[2J fixed", self.check(0, *WRITE).text)
        self.assertEqual(self.baseline, baseline)

    def test_with_both_options_a_file_only_shrinks(self):
        baseline = self.baseline
        baseline["findings"] = [baseline["findings"][0] | {"reason": "kept"}]
        self.store(baseline)
        self.written = (self.top / BASELINE).read_text()
        self.assert_not_written(self.check(1, *CHECK, *WRITE))
        self.check(1, *CHECK, "--write-baseline", "next.json")
        self.assertIn('"reason": "kept"', (self.top / "next.json").read_text())
        self.check(0, "--baseline", "next.json")
        self.check(0, *CHECK, *WRITE, habit="careful")
        self.assertEqual(self.baseline["findings"], [])

    def test_it_can_go_to_standard_output(self):
        words = ["explore", "--depth=1", "--kinds=errors", "--no-stacks", "--write-baseline=-"]
        done = subprocess.run(
            [suite.REAPCHECK, *words, *subject("two_bugs")],
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual(done.stdout, self.written)

    def test_bad_input_is_refused_before_any_run_and_loses_nothing(self):
        entry = self.written[self.written.index("    {") : self.written.index("},\n    {") + 2]
        for text, message in (
            (f"<<<<<<< HEAD\n{self.written}", ":1: "),
            (self.written[:-20], r":\d+: "),
            ('{"format": 1, "runs": []}', ":1: not a baseline"),
            (self.written.replace('"format": 1', '"format": 2'), ":2: the format is 2"),
            (self.written.replace('"reason"', '"reasons"'), r':\d+: .*did you mean "reason"'),
            (self.written.replace('"container":1', '"container":"1"'), r":\d+: .*container"),
            (self.written.replace('"on": ["errors"]', '"on": ["eror"]'), r':\d+: .*mean "errors"'),
            (self.written.replace(entry, entry + entry), r":\d+: an earlier entry has the finger"),
        ):
            (self.top / BASELINE).write_text(text)
            for options in (CHECK, WRITE):
                with self.subTest(message, options=options):
                    result = self.search(*options)
                    self.assertEqual((result.status, result.report), (2, {}))
                    self.assertRegex(result.text, BASELINE + message)
                    self.assertEqual((self.top / BASELINE).read_text(), text)
        for options, message in (
            (("--baseline", "none.json"), "there is no none.json; --write-baseline makes one"),
            (("--baseline", os.devnull), os.devnull),
            (("--write-baseline", "no/such.json"), "cannot write the baseline no/such.json"),
            (("--write-baseline", "new.json", "--shard", "1/2"), "cannot go with --shard"),
            ((*CHECK, "--sarif", f"./{BASELINE}"), "would be written over the baseline"),
        ):
            with self.subTest(options):
                result = self.search(*options)
                self.assertEqual((result.status, result.report), (2, {}))
                self.assertIn(message, result.text)


class Workflow(Project):
    """Runs the commands of ci/github-actions.yml, on a program with few calls to search."""

    def run_script(self, script):
        path = f"{suite.REAPCHECK.parent}{os.pathsep}{os.environ['PATH']}"
        program = f"{sys.executable} -B app.py"
        variables = {"PATH": path, "PROGRAM": program, "GITHUB_OUTPUT": "output"}
        script = script.replace(" explore ", " explore --depth 1 --kinds errors ")
        done = subprocess.run(
            ["bash", "-ec", script.replace("python3 app.py", program)],
            cwd=self.top,
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            timeout=suite.DEADLINE,
            check=False,
        )
        return done.returncode

    def test_it_passes_with_no_scenarios_and_fails_for_a_new_leak(self):
        text = (suite.ROOT / "ci" / "github-actions.yml").read_text()
        _, check, scenarios = map(textwrap.dedent, re.findall(r"run: \|\n((?: {10}.*\n)+)", text))
        self.assertEqual(self.run_script(re.search(r"# +(reapcheck explore .*)", text)[1]), 0)
        self.assertEqual((self.run_script(check), self.run_script(scenarios)), (0, 0))
        self.assertTrue((self.top / re.search(r"sarif_file: (.*)", text)[1]).exists())
        self.write(APP + MIGRATE)
        self.search("--save", "tests/leaks")
        self.assertEqual((self.run_script(check), self.run_script(scenarios)), (1, 1))
        self.assertEqual((self.top / "output").read_text(), "status=0\nstatus=1\n")


if __name__ == "__main__":
    suite.main()
