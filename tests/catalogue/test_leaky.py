"""Each leaky program fails the very scenario that sandman and its careful twin pass."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from shipped import CLASSES, LEAKY, SCENARIOS, class_of, run_leaky
from suite import ROOT, main

ROWS = [row for row in LEAKY if not row["valgrind"]]


def run_rows(run):
    """Side by side, since the slow ones only wait."""
    with ThreadPoolExecutor(4) as pool:
        return zip(ROWS, pool.map(run, ROWS), strict=True)


class Leaky(unittest.TestCase):
    def test_every_program_has_a_row_and_every_class_a_program(self):
        bugs = {path.stem for path in (ROOT / "tests/leaky/bugs").glob("*.c")}
        self.assertEqual({row["program"] for row in LEAKY}, bugs)
        self.assertLessEqual({row["scenario"] for row in LEAKY}, set(SCENARIOS))
        self.assertEqual({class_of(row["scenario"]) for row in ROWS}, CLASSES)

    def test_each_gets_its_verdict_and_kind(self):
        for row, result in run_rows(lambda row: run_leaky(row, *row["options"])):
            with self.subTest(row["program"]):
                self.assertEqual((result.status, result.verdict), (1, row["verdict"]), result.text)
                self.assertEqual(result.kinds, {row["kind"]} - {None}, result.text)

    def test_without_its_bug_each_is_clean(self):
        for row, result in run_rows(lambda row: run_leaky(row, program="leaky-careful")):
            with self.subTest(row["program"]):
                self.assertEqual((result.status, result.verdict), (0, "clean"), result.text)

    def test_what_is_meant_to_stay_can_be_allowed(self):
        (row,) = (row for row in ROWS if "allow" in row)
        result = run_leaky(row, "--allow", row["allow"])
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertEqual([each["kind"] for each in result.run["allowed"]], [row["kind"]])


if __name__ == "__main__":
    main()
