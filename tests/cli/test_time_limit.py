"""The default time limit at work, scaled down to a second. core/time_limit.c has its rules."""

import json
import os
import subprocess

import suite
from case import Case, faults, program

POLL = """
    import time
    create()
    end = time.monotonic() + {seconds}
    while time.monotonic() < end:
        {look}
        time.sleep(0.05)
"""


class TimeLimit(Case):
    def runs(self, ceiling, code, *args, **options):
        command = [suite.TEST_BIN / "short-limit", "1s", ceiling, "--json=-", *args, *program(code)]
        done = subprocess.run(command, capture_output=True, timeout=suite.DEADLINE, **options)
        return json.loads(done.stdout)["runs"]

    def assert_hangs_after(self, time, runs):
        self.assertEqual(runs[0]["verdict"], "hang")
        self.assertIn(f"still running after {time}", str(runs[0]["reasons"]))

    def test_a_program_that_polls_gets_its_true_verdict(self):
        for look in ("inspect()", "pass"):
            (run,) = self.runs("2m", POLL.format(seconds=1.6, look=look))
            self.assertEqual(run["verdict"], "leak", look)
            self.assertNotIn("--timeout", run["replay"])

    def test_one_that_polls_for_ever_hangs_at_the_ceiling(self):
        runs = self.runs("2s", POLL.format(seconds=999, look="inspect()"))
        self.assert_hangs_after("2s", runs)
        self.assertIn("gets more time", str(runs[0]["trace"]))

    def test_one_that_wakes_while_it_is_stuck_on_a_call_gets_no_longer(self):
        code = "import select; s = send('GET /_ping')\nwhile True: select.select([s], [], [], 0.05)"
        (run,) = self.runs("2m", code, *faults("system.ping: hang"))
        # A slow start counts as activity, and may have earned it a step or two.
        self.assertRegex(str(run["reasons"]), r"still running after \ds")

    def test_a_given_limit_is_hard_and_is_replayed(self):
        code = POLL.format(seconds=999, look="inspect()")
        self.assert_hangs_after("700ms", self.runs("2m", code, "--timeout=700ms"))
        same_as_default = suite.reapcheck("run", "--timeout=30s", "--", "true")
        self.assertIn("--timeout 30s", same_as_default.run["replay"])

    def test_waiting_for_a_core_makes_no_hang(self):
        code = "import time\nwhile time.process_time() < 0.2: pass\ncreate(); delete()"
        one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
        runs = self.runs("1s", code, "--repeat=8", "--jobs=8", **one_core)
        self.assertEqual([run["verdict"] for run in runs], ["clean"] * 8)


if __name__ == "__main__":
    suite.main()
