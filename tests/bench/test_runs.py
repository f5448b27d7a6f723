"""The benchmark still runs, and its client does the work that it times."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import suite


class Benchmark(unittest.TestCase):
    def test_every_part_gives_its_figures(self):
        argv = [sys.executable, Path(__file__).with_name("bench.py"), "--tiny"]
        text = subprocess.check_output(argv, env={**os.environ, "REAPCHECK_TEST_ENGINE": ""})
        self.assertEqual(text.count(b"(aim: "), 7, text)

    def test_each_kind_of_growth_gets_its_row(self):
        argv = [sys.executable, Path(__file__).with_name("growth.py"), "--tiny"]
        self.assertEqual(subprocess.check_output(argv).count(b" MiB "), 2 * 8)

    def test_the_client_makes_four_calls_a_cycle_on_one_connection_and_stops_at_a_refusal(self):
        command = ["sh", "-c", '"$0" "$REAPCHECK_SOCKET" a cycle 3', suite.TEST_BIN / "bench-load"]
        run = suite.reapcheck("run", "--fault", "container.create@3: fail", "--", *command).run
        calls = [(call["call"], call["connection"]) for call in run["trace"] if "call" in call]
        cycle = [(f"container.{verb}", 1) for verb in ("create", "start", "inspect", "delete")]
        self.assertEqual(calls, cycle * 2 + cycle[:1])
        self.assertEqual(run["program"]["exit"], 1)


if __name__ == "__main__":
    suite.main()
