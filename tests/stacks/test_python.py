"""The stacks of Python programs."""

import os
import sys
import unittest

import suite
from marks import PROGRAMS, check_marks

PYTHON = os.environ.get("REAPCHECK_TEST_PYTHON", sys.executable)


class Python(unittest.TestCase):
    def test_each_form_of_call_has_its_lines(self):
        run = suite.reapcheck("run", "--", PYTHON, "-B", PROGRAMS / "forms.py").run
        check_marks(self, run, PROGRAMS / "forms.py", PROGRAMS / "volumes.py")


if __name__ == "__main__":
    suite.main()
