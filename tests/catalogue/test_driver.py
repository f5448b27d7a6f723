"""The built-in driver: its defaults, its refusals, and that its expectations can fail."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from shipped import SCENARIOS
from suite import BUILD, DEADLINE, main, reapcheck

DRIVER = BUILD / "bin" / "reapcheck-driver"


def run_scenario(scenario):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mine.json")
        path.write_text(json.dumps({"format": 1, **scenario}, indent=1))
        return reapcheck("run", path)


def calls(run):
    return [entry["call"] for entry in run["trace"] if entry["type"] == "call"]


class Driver(unittest.TestCase):
    def test_by_default_it_does_a_whole_life_cycle(self):
        result = run_scenario({})
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertIn("socket", result.run["checked"])
        self.assertEqual(
            result.run["program"]["output"].splitlines(),
            ["up: ok: new", r"exec: ok: exit 0, output hello\x0a", "cleanup: ok", "survivors: 0"],
        )
        self.assertEqual(
            calls(result.run)[-5:],
            [
                "caido.select-project",
                "exec.create",
                "exec.start",
                "exec.inspect",
                "container.delete",
            ],
        )

    def test_a_world_can_name_its_default_image(self):
        world = {"images": [{"name": "ghcr.io/usestrix/strix-sandbox:1.3.0", "missing": True}]}
        result = run_scenario({"world": world, "expect": {"calls": {"image.pull": 1}}})
        self.assertEqual(result.verdict, "clean", result.text)

    def test_a_private_image_needs_its_own_password(self):
        for credentials, password, output in (
            ({"credentials": "helper"}, "driver-password", "up: ok"),
            ({"credentials": "helper"}, "another", "unauthorized"),
            ({}, "driver-password", "unauthorized"),
        ):
            world = {"images": [{"name": "*", "missing": True, "pull_password": password}]}
            result = run_scenario({"world": world, "driver": credentials, "check": "files"})
            self.assertIn(output, result.run["program"]["output"])
            self.assertEqual(result.kinds, set())

    def test_another_error_than_the_expected_one_is_wrong(self):
        scenario = {**SCENARIOS["cancel/gated-rollback"], "faults": ["caido.login: cancel"]}
        result = run_scenario(scenario)
        self.assertEqual((result.status, result.verdict), (1, "wrong"), result.text)
        self.assertIn("^up: login", " ".join(result.run["reasons"]))

    def test_an_orphan_that_nothing_reaps_is_a_leak(self):
        result = run_scenario({"driver": {"orphans": 1, "actions": ["cleanup"]}})
        self.assertEqual((result.verdict, result.kinds), ("leak", {"container"}), result.text)

    def test_a_hundred_cancels_are_sent(self):
        trace = reapcheck("run", "hundred-cancels").run["trace"]
        steps = [entry["text"] for entry in trace if entry.get("step") == "cancel"]
        self.assertEqual(len(steps), 100)
        self.assertFalse([text for text in steps if "had ended" in text])

    def test_a_bad_driver_object_is_refused_with_its_place(self):
        for driver, words in [
            ({"action": ["up"]}, '"actions"'),
            ({"actions": ["up", "claenup"]}, '"cleanup"'),
            ({"actions": []}, "1 to 64"),
            ({"command": ["x"] * 65}, "1 to 64"),
            ({"scans": 0}, "1 to 64"),
            ({"callers": 65}, "1 to 64"),
            ({"caido": "backgrund"}, '"background"'),
            ({"credentials": "helpre"}, '"helper"'),
            ({"on_signal": "cancle"}, '"cancel"'),
            ({"timeouts": {"delte": "1s"}}, '"delete"'),
            ({"timeouts": {"delete": 5}}, "delete"),
            ({"expect": {"outptu": "x"}}, '"output"'),
        ]:
            with self.subTest(driver):
                result = run_scenario({"driver": driver})
                self.assertEqual(result.status, 2, result.text)
                self.assertRegex(result.text, r"mine\.json:[4-6]: ")
                self.assertIn(words, result.text)

    def test_by_itself_it_refuses_bad_arguments(self):
        with tempfile.TemporaryDirectory() as folder:
            env = {**os.environ, "DOCKER_HOST": f"unix://{folder}/absent.sock"}
            for args, words in [(["{}", "{}"], "usage:"), (['{"scan": 1}'], '"scans"')]:
                done = subprocess.run(
                    [DRIVER, *args], env=env, capture_output=True, timeout=DEADLINE, check=False
                )
                self.assertEqual(done.returncode, 2)
                self.assertIn(words, done.stderr.decode())


if __name__ == "__main__":
    main()
