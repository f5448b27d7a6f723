"""Careful programs have no finding: sandman under every kind of fault, and two others."""

import sys
import unittest

import suite
from searching import explore, leaky, plans

suite.DEADLINE = 1000


class Careful(unittest.TestCase):
    def check(self, *command):
        found = explore(*command)
        self.assertEqual((found.status, found.verdict), (0, "clean"), found.text)
        self.assertTrue(found.report["search"]["complete"])
        verdicts = [verdict for plan, verdict in plans(found).items() if len(plan) == 2]
        self.assertGreater(verdicts.count("clean"), max(100, 0.8 * len(verdicts)))

    def test_sandman(self):
        self.check("--kinds", "all")

    def test_python(self):
        self.check("--", sys.executable, "-IS", suite.ROOT / "tests" / "leaky" / "careful.py")

    def test_python_gets_the_same_verdicts_warm_and_cold(self):
        command = (
            "--depth",
            1,
            "--",
            sys.executable,
            suite.ROOT / "tests" / "leaky" / "careful.py",
        )
        warm = explore(*command)
        self.assertTrue(warm.report["search"]["warm"], warm.text)
        self.assertEqual(plans(warm), plans(explore("--cold", *command)))

    def test_c_with_a_volume_that_is_meant_to_stay(self):
        self.check("--allow", "volume:leaky-*", *leaky("keeps-volume", "--volumes"))


if __name__ == "__main__":
    suite.main()
