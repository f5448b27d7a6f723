"""Under Valgrind, sandman passes the catalogue, and a heap block and a descriptor are found."""

import unittest

from shipped import CLASSES, LEAKY, SCENARIOS, run_leaky
from suite import main, reapcheck


class Valgrind(unittest.TestCase):
    def test_sandman_passes_all(self):
        runs = []
        for name in sorted(CLASSES):  # one at a time, so that each fits the deadline
            result = reapcheck("run", "--strict", "--valgrind", name)
            with self.subTest(name):
                self.assertEqual(result.status, 0, result.text)
            runs += result.runs
        self.assertEqual({run["name"] for run in runs}, set(SCENARIOS))
        for run in runs:
            if "signal" not in run["program"]:
                self.assertEqual(run["unchecked"], ["image", "exec", "file"], run["name"])

    def test_what_only_valgrind_can_see_is_found(self):
        rows = [row for row in LEAKY if row["valgrind"]]
        self.assertEqual({row["kind"] for row in rows}, {"memory", "descriptor"})
        for row in rows:
            with self.subTest(row["program"]):
                leaky = run_leaky(row, *row["options"])
                self.assertEqual((leaky.verdict, leaky.kinds), ("leak", {row["kind"]}), leaky.text)
                careful = run_leaky(row, *row["options"], program="leaky-careful")
                self.assertEqual(careful.verdict, "clean", careful.text)


if __name__ == "__main__":
    main()
