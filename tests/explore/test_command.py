"""The explore command: its options, its files, and the ways in which it stops."""

import json
import os
import pty
import select
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import suite
from searching import ERRORS_ONCE, causes, explore, leaky, plans, subject


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_a_saved_finding_fails_until_the_leak_is_fixed(self):
        folder = self.folder / "new" / "it's hére"
        found = explore(*ERRORS_ONCE, "--save", folder, *subject("no_rollback"))
        (saved,) = folder.iterdir()
        self.assertEqual(found.runs[1]["saved"], str(saved))
        for key in ("replay", "saved_replay"):
            done = subprocess.run(found.runs[1][key], shell=True, capture_output=True, check=False)
            self.assertEqual(done.returncode, 1, done)
        self.assertEqual(suite.reapcheck("run", folder, *subject("careful")).status, 0)
        alone = suite.reapcheck("run", saved)
        self.assertEqual(alone.status, 2)
        self.assertIn("requires a program", alone.text)

    def test_saving_again_keeps_a_file_that_was_edited(self):
        command = (*ERRORS_ONCE, "--save", self.folder, *subject("no_rollback"))
        saved = Path(explore(*command).runs[1]["saved"])
        self.assertEqual(explore(*command).runs[1]["saved"], str(saved))
        saved.write_text("mine")
        self.assertEqual(explore(*command).runs[1]["saved"], str(saved.with_suffix(".2.json")))
        self.assertEqual(saved.read_text(), "mine")

    def test_it_stops_if_the_program_fails_with_no_fault(self):
        stopped = explore("--", "false")
        self.assertEqual((stopped.status, stopped.verdict, plans(stopped)), (1, "wrong", {}))
        self.assertIn("fails with no fault, so nothing was explored", stopped.text)

    def test_what_the_fault_free_run_leaves_fails_the_search_unless_it_is_allowed(self):
        program = leaky("keeps-volume", "--volumes")
        found = explore(*ERRORS_ONCE, *program)
        self.assertEqual((found.status, found.verdict, causes(found)), (1, "leak", []))
        self.assertIn("No further finding", found.text)
        allowed = explore(*ERRORS_ONCE, "--allow", "volume:leaky-*", *program)
        self.assertEqual((allowed.status, causes(allowed)), (0, []))
        self.assertGreater(len(plans(allowed)), 10)

    def test_the_fault_free_failure_is_put_in_a_sentence(self):
        for program, sentence in (
            (["--", "false"], "exits 1"),
            (leaky("caido-client-open", "--caido"), "keeps a caido connection"),
            (["--grace", "0s", *leaky("leaves-child")], "leaks a process"),
            (["--timeout", "1ms", "--", "sleep", "600"], "does not end in time"),
        ):
            found = explore("--max-runs", 1, *program)
            self.assertIn(f"With no fault, the program {sentence}", found.run["about"])

    def test_a_search_that_tests_nothing_exits_3(self):
        silent = explore("--", "true")
        self.assertEqual(silent.status, 3)
        self.assertIn("tested nothing", silent.text)
        self.assertEqual(explore("--max-runs", 1, *subject("careful")).status, 3)

    def test_a_shard_with_no_plan_of_its_own_passes(self):
        empty = explore(*ERRORS_ONCE, "--shard", "1/100000", *subject("careful"))
        self.assertEqual((empty.status, plans(empty)), (0, {}))

    def test_a_run_budget_gives_the_findings_so_far_and_single_faults_come_first(self):
        found = explore("--max-runs", 8, "--jobs", 1, *subject("no_rollback"))
        facts = found.report["search"]
        self.assertEqual((facts["runs"], facts["complete"]), (8, False))
        self.assertEqual({len(plan) for plan in plans(found)}, {1})
        self.assertEqual((found.status, found.runs[1]["finding"]["status"]), (1, "confirmed"))
        sooner = explore("--max-runs", 3, "--jobs", 1, *subject("no_rollback"))
        self.assertEqual((sooner.status, sooner.runs[1]["finding"]["status"]), (1, "unconfirmed"))
        self.assertGreater(facts["left_out"]["not_run"], 0)
        self.assertIn("incomplete (--max-runs)", found.text)

    def test_a_time_budget_ends_a_run_that_is_under_way(self):
        found = explore("--budget", "100ms", "--timeout", "1h", "--", "sleep", "3600")
        self.assertEqual((found.status, found.report["search"]["stopped"]), (3, "--budget"))

    def test_ctrl_c_gives_the_findings_so_far_and_a_terminal_shows_progress(self):
        pipe, report = self.folder / "pipe", self.folder / "report.json"
        private = self.folder / "tmp"
        private.mkdir()
        os.mkfifo(pipe)
        stalled = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        ours, theirs = pty.openpty()
        options = ["--jobs", 1, "--timeout", "1h", "--json", report, "--save", self.folder / "s"]
        options += ["--kinds", "lost-replies"]
        process = subprocess.Popen(
            [suite.REAPCHECK, "explore", *map(str, [*options, *subject("stalls", pipe)])],
            stdout=theirs,
            env={**os.environ, "TERM": "xterm", "TMPDIR": str(private)},
        )
        self.addCleanup(process.kill)
        for fd in (stalled, ours, theirs):
            self.addCleanup(os.close, fd)
        self.read_until(stalled, b"stalled")
        self.assertRegex(self.read_until(ours, b"runs, 1 finding"), rb"\d+ of about \d+ runs")
        process.send_signal(signal.SIGINT)
        self.read_until(ours, b"incomplete (interrupted)")
        self.assertEqual(process.wait(suite.DEADLINE), -signal.SIGINT)
        written = json.loads(report.read_text())
        self.assertTrue(written["interrupted"])
        self.assertEqual(written["runs"][1]["faults"], ["container.create@1: apply, drop"])
        self.assertTrue(Path(written["runs"][1]["saved"]).exists())
        self.assertEqual(list(private.iterdir()), [])

    def test_a_terminal_shows_the_time_left(self):
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            [suite.REAPCHECK, "explore", "--depth", "8", "--budget", "1h", *leaky("careful")],
            stdout=theirs,
            env={**os.environ, "TERM": "xterm"},
        )
        self.addCleanup(process.kill)
        for fd in (ours, theirs):
            self.addCleanup(os.close, fd)
        self.assertRegex(self.read_until(ours, b" left"), rb"about \d+ (s|min) left")
        process.terminate()
        self.read_until(ours, b"incomplete")
        process.wait(suite.DEADLINE)

    def read_until(self, fd, wanted):
        seen = b""
        while wanted not in seen:
            self.assertTrue(select.select([fd], [], [], suite.DEADLINE)[0], seen)
            seen += os.read(fd, 65536)
        return seen

    def test_junit_html_and_verbose_show_the_findings(self):
        junit, html = self.folder / "r.xml", self.folder / "r.html"
        options = ("--junit", junit, "--html", html, "--verbose")
        found = explore(*ERRORS_ONCE, *options, *subject("no_rollback"))
        self.assertEqual(len(ElementTree.parse(junit).findall(".//failure")), 1)
        self.assertIn(found.runs[1]["about"], html.read_text())
        self.assertRegex(found.text, r"(?m)^blocked +container.delete: fail 500$")
        self.assertNotIn("\r", found.text)

    def test_a_run_that_cannot_start_ends_the_search_with_status_2(self):
        program = self.folder / "once"
        program.write_text(f'#!/bin/sh\nrm "$0"\nexec "{suite.TEST_BIN}/leaky-careful"\n')
        program.chmod(0o755)
        found = explore("--", program)
        self.assertEqual((found.status, found.report["search"]["stopped"]), (2, "error"))
        self.assertIn("cannot start", found.text)

    def test_bad_usage_is_refused_before_any_run(self):
        (self.folder / "file").touch()
        for options, message in (
            (["--kinds", "errors,cancel"], 'unknown kind "cancel"; did you mean "cancels"?'),
            (["--kinds", ","], "names no kind"),
            (["--depth", "0"], "from 1 to 8"),
            (["--save", self.folder / "file"], "file: Not a directory"),
            (["./program"], 'a program goes after "--"'),
        ):
            refused = explore(*options, *subject("careful"))
            self.assertEqual((refused.status, refused.report), (2, {}), options)
            self.assertIn(message, refused.text)


if __name__ == "__main__":
    suite.main()
