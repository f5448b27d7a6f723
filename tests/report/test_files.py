"""The JUnit and HTML reports, and how report files are written."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite
from reports import Reports, leaky, script, text_of

RULES = {
    "clean": "container.start: fail 500",
    "leak": "container.inspect: ports none",
    "unreached": "volume.create: fail 500",
    "blocked": "container.delete: fail 500",
}


def each_verdict(*options):
    with tempfile.TemporaryDirectory() as folder:
        for name, rule in RULES.items():
            Path(folder, f"{name}.json").write_text(json.dumps({"format": 1, "faults": [rule]}))
        return Reports(folder, *options, *leaky("no-rollback-port"))


def tags_by_case(reports):
    return {case.get("name").split()[0]: case[0].tag for case in reports.junit.iter("testcase")}


class JUnit(unittest.TestCase):
    def test_each_verdict_has_its_result(self):
        reports = each_verdict()
        expected = {"clean": "system-out", "blocked": "system-out", "leak": "failure"}
        self.assertEqual(tags_by_case(reports), {**expected, "unreached": "skipped"})
        for element in (reports.junit, reports.junit.find("testsuite")):
            counts = [element.get(key) for key in ("tests", "failures", "errors", "skipped")]
            self.assertEqual(counts, ["4", "1", "0", "1"])
            self.assertGreater(float(element.get("time")), 0)
        failure = reports.junit.find(".//failure")
        (run,) = (run for run in reports.result.runs if run["verdict"] == "leak")
        self.assertEqual(failure.attrib, {"type": "leak", "message": run["reasons"][0]})
        self.assertIn(run["replay"], failure.text)

    def test_strict_fails_what_was_not_reached_and_repeats_keep_apart(self):
        reports = each_verdict("--strict", "--repeat", 2)
        self.assertEqual(tags_by_case(reports)["unreached"], "failure")
        self.assertEqual(len({case.get("name") for case in reports.junit.iter("testcase")}), 8)


class Html(unittest.TestCase):
    def test_the_timeline_has_lanes_faults_signals_and_a_life_that_runs_off(self):
        faults = ["--fault=caido.login: fail 503", "--fault=container.delete@1: cancel, abandon"]
        reports = Reports(*faults, *leaky("second-cancel", "--caido"))
        lanes = reports.lanes()
        self.assertIn(("signal", "cancel"), lanes["Program"])
        calls = [("docker", "create"), ("docker", "start"), ("docker", "inspect")]
        self.assertEqual(lanes["Docker"][:4], [*calls, ("faulted", "delete")])
        self.assertEqual(lanes["Caido"], [("faulted", "10× login"), ("fault", "fail 503")])
        name = reports.result.run["leaks"][0]["name"]
        self.assertEqual(lanes[f"container {name}"], [("leaks", "leaked")])
        self.assertNotIn("width", reports.page.find(".//i[@class='leaks']").get("style"))
        self.assertEqual(reports.page.find(".//details").get("open"), "")

    def test_survivors_are_never_the_lives_left_out(self):
        code = "for i in range(30): create(f'n{i}'); i == 29 or call('DELETE', f'/containers/n{i}')"
        lanes = Reports(*script(code)).lanes()
        self.assertEqual(lanes["container n29"], [("leaks", "leaked")])
        self.assertEqual(lanes["container n0"], [("life", "removed")])
        self.assertIn("and 6 more", lanes)

    def test_failures_come_first_repeats_are_folded_and_nothing_is_loaded(self):
        reports = each_verdict("--repeat", 3)
        self.assertEqual(reports.page.find(".//h1").text, "3 of 12 runs failed")
        rows = [text_of(row.find("summary")) for row in reports.page.find(".//main")]
        self.assertRegex("\n".join(rows[::2]), r"^leak.*\nunreached.*\nblocked.*\nclean.*$")
        self.assertEqual(set(rows[1::2]), {"2 repeats ended the same way"})
        self.assertEqual(len(reports.page.findall(".//div[@class='timeline']")), 12)
        self.assertNotRegex(reports.raw["html"], r"<script|<link|src=|href=|url\(|@import")


class Writing(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name, "reports")
        self.folder.mkdir()

    def run_here(self, *args, **options):
        argv = [suite.REAPCHECK, "run", *args]
        return subprocess.run(argv, cwd=self.folder, capture_output=True, text=True, **options)

    def test_a_write_that_stops_half_way_keeps_the_old_report(self):
        (self.folder / "old").write_text("as it was")
        for option, other in (("--json", "--html"), ("--junit", "--json"), ("--html", "--junit")):
            args = [option, "old", other, "new", *leaky("careful")]
            done = self.run_here(*args, **suite.on_full_disk(self))
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, "cannot write (old|new): File too large")
            self.assertEqual(os.listdir(self.folder), ["old"])
            self.assertEqual((self.folder / "old").read_text(), "as it was")

    def test_one_report_on_a_full_disk_does_not_cost_the_others(self):
        done = self.run_here("--json", "/dev/full", "--html", "page", *leaky("careful"))
        self.assertEqual(done.returncode, 2)
        self.assertIn("No space left on device", done.stderr)
        self.assertTrue((self.folder / "page").read_text().endswith("</html>\n"))

    def test_a_path_that_cannot_work_is_refused_before_any_run(self):
        (self.folder / "file").touch()
        for args, complaint in [
            (["--html", "absent/page"], "absent/page: No such file"),
            (["--html", "file/page"], "file/page: Not a directory"),
            (["--junit", "."], ".: Is a directory"),
            (["--junit", "new/"], "new/: Is a directory"),
            (["--json", "same", "--html", "same"], "two reports would be written to same"),
        ]:
            with self.subTest(args):
                done = self.run_here(*args, "--", "touch", "ran")
                self.assertEqual(done.returncode, 2)
                self.assertIn(complaint, done.stderr)
                self.assertEqual(os.listdir(self.folder), ["file"])

    def test_a_link_and_the_permissions_behind_it_are_kept(self):
        real = self.folder / "real"
        real.touch(0o600)
        (self.folder / "link").symlink_to("real")
        self.assertEqual(self.run_here("--json", "link", *leaky("careful")).returncode, 0)
        self.assertEqual(json.loads(real.read_text())["runs"][0]["verdict"], "clean")
        self.assertEqual(real.stat().st_mode & 0o777, 0o600)


if __name__ == "__main__":
    suite.main()
