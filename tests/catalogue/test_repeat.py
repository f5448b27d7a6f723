"""A cancel at a gated delete gives one verdict every time, also with every core loaded."""

import contextlib
import os
import subprocess
import sys
import unittest
from collections import Counter

from suite import TEST_BIN, main, reapcheck

TIMES = 200
# It ends with its parent, whatever becomes of that.
SPIN = "import os\nparent = os.getppid()\nprint(flush=True)\nwhile os.getppid() == parent: pass"


@contextlib.contextmanager
def every_core_loaded():
    with contextlib.ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            spinner = subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE)
            stack.enter_context(spinner)
            stack.callback(spinner.kill)
            spinner.stdout.readline()
        yield


class Repeat(unittest.TestCase):
    def one_verdict(self, verdict, *program):
        result = reapcheck("run", "cancel/gated-rollback", "--repeat", TIMES, *program)
        verdicts = Counter(run["verdict"] for run in result.runs)
        self.assertEqual(verdicts, {verdict: TIMES}, result.text[-4000:])

    def both_programs(self):
        self.one_verdict("clean")
        self.one_verdict("leak", "--", TEST_BIN / "leaky-second-cancel", "--caido")

    def test_as_the_machine_is(self):
        self.both_programs()

    def test_with_every_core_loaded(self):
        with every_core_loaded():
            self.both_programs()


if __name__ == "__main__":
    main()
