"""The fake gives the results that were recorded on a real engine."""

import unittest

import suite
from cases import RECORDED_API, difference, read_cases, world_for
from fake import served

IMAGES = {name: f"conformance-{name}" for name in ("image", "rich", "broken")}


class WrittenCases(unittest.TestCase):
    def test_the_fake_gives_the_recorded_results(self):
        cases = read_cases()
        self.assertGreaterEqual(len({case.title for case in cases}), 150)
        with served(world_for(IMAGES, RECORDED_API)) as fake:
            report = "".join(
                difference(case.title, case.lines, case.run(fake, IMAGES, True)) for case in cases
            )
        self.assertFalse(bool(report), f"\n{report}")


if __name__ == "__main__":
    suite.main()
