"""A SIGKILL to `sandman run` before and after the effect of each call that it makes."""

import json
import os
import tempfile
import unittest
from pathlib import Path

import suite

PROGRAM = [suite.SANDMAN, "run", "--image", "absent", "echo", "hello"]
WORLD = {"images": [{"name": "*", "missing": True, "volumes": ["/data"]}]}


def run_all(plans, *options, program=PROGRAM):
    with tempfile.TemporaryDirectory() as folder:
        for number, faults in enumerate(plans):
            scenario = {"format": 1, "about": "A kill.", "faults": faults, "world": WORLD}
            Path(folder, f"{number}.json").write_text(json.dumps(scenario))
        env = {**os.environ, "DOCKER_CONFIG": os.devnull}  # a pull looks for credentials
        return suite.reapcheck("run", folder, "--jobs", 8, *options, "--", *program, env=env)


class Kills(unittest.TestCase):
    def test_the_guardian_leaves_nothing(self):
        trace = run_all([[]]).run["trace"]
        calls = [f"{e['call']}@{e['nth']}" for e in trace if e["type"] == "call"]
        self.assertLessEqual({"image.pull@1", "exec.start@2", "container.delete@1"}, set(calls))
        moments = ("kill, wait hangup|200ms, abandon", "kill", "apply, kill")
        plans = [[f"{call}: {steps}"] for call in calls for steps in moments]
        plans.append(["container.create: kill, delay 2s"])
        plans.append(["container.start: kill", "container.delete@1..3: fail 500"])

        result = run_all(plans, "--strict", "--grace", "60s")
        print(f"{len(calls)} calls, {len(result.runs)} runs")
        self.assertEqual(len(result.runs), len(plans))
        for run in result.runs:
            with self.subTest(run["faults"]):
                self.assertEqual(run["verdict"], "clean", run["reasons"])
                self.assertEqual(run["program"]["signal"], 9)

    def test_without_it_the_container_stays_until_it_is_reaped(self):
        plan = [["container.start: apply, kill"]]
        program = [*PROGRAM[:2], "--no-guardian", *PROGRAM[2:]]
        self.assertEqual(run_all(plan, program=program).kinds, {"container", "volume"})
        for then in ("reap", "run true"):
            result = run_all(plan, "--then", f"'{suite.SANDMAN}' {then}", program=program)
            self.assertEqual(result.verdict, "clean", result.text)


if __name__ == "__main__":
    suite.main()
