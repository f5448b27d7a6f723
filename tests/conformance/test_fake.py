"""The fake gives the results that were recorded on a real engine."""

import unittest

import suite
from cases import RECORDED_API, difference, read_cases, world_for
from fake import served
from steps import Session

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

    def test_no_prune_goes_to_what_is_taken_for_a_real_engine(self):
        with served(world_for(IMAGES, RECORDED_API)) as stand_in:
            session = Session(stand_in, IMAGES, is_fake=False)
            session.step("create a")
            for step in ("POST /containers/prune", "output POST /v1.41/containers/%70rune"):
                with self.assertRaisesRegex(AssertionError, "never sent"):
                    session.step(step)
            self.assertEqual(session.step("state"), '["@a created 0"]')

    def test_the_cases_that_prune_are_those_marked_as_fake_only(self):
        for case in read_cases():
            self.assertEqual(any("/prune" in line for line in case.lines), case.fake_only, case)


if __name__ == "__main__":
    suite.main()
