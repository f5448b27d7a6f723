"""Signals that come while `sandman run` is already tearing down. No guardian covers for it."""

import signal
import unittest

import suite

PROGRAM = [suite.SANDMAN, "run", "--no-guardian", "--no-caido", "true"]


class Signals(unittest.TestCase):
    def test_later_signals_do_not_interrupt_the_teardown_and_the_first_is_raised_again(self):
        for first, later in (("INT", "INT"), ("TERM", "TERM"), ("HUP", "HUP"), ("TERM", "INT")):
            with self.subTest(first=first, later=later):
                start = f"container.start: cancel {first}"
                delete = f"container.delete: cancel {later}, cancel {later}, abandon"
                result = suite.reapcheck("run", "--fault", start, "--fault", delete, "--", *PROGRAM)
                self.assertEqual(result.verdict, "clean", result.text)
                self.assertEqual(result.run["program"]["signal"], signal.Signals[f"SIG{first}"])


if __name__ == "__main__":
    suite.main()
