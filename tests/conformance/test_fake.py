"""As each recorded engine, the fake gives that engine's results, or the manual says where not."""

import re
import unittest

import suite
from cases import read_cases
from engines import FIRST, RECORDED, world_for
from fake import served
from sequences import read_sequences, steps_of
from steps import Session

IMAGES = {name: f"conformance-{name}" for name in ("image", "rich", "broken")}
MANUAL = suite.ROOT / "docs" / "engines.md"
CASES, SEQUENCES = read_cases(), read_sequences()


def table_under(heading):
    """The cells of each row, less the head."""
    section = MANUAL.read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    return [row.split(" | ") for row in re.findall(r"^\| (.*) \|$", section, re.MULTILINE)][1:]


def differences_in(case, engine):
    names = {step.known[engine][0] for step in case.steps if engine in step.known}
    return names | ({case.left_out[engine]} if engine in case.left_out else set())


class Cases(unittest.TestCase):
    recorded = CASES

    def check(self, engine):
        report = ""
        with served(world_for(IMAGES, RECORDED[engine])) as fake:
            for case in self.recorded:
                if engine not in case.left_out:
                    expected = [step.result_on_fake(engine) for step in case.steps]
                    report += case.difference(expected, case.run(fake, IMAGES, True))
        self.assertFalse(bool(report), f"\n{report}")

    def test_docker_20(self):
        self.check("docker-20")

    def test_docker_28(self):
        self.check("docker-28")

    def test_podman_5(self):
        self.check("podman-5")


class Sequences(Cases):
    recorded = SEQUENCES

    def test_they_are_those_of_their_seeds(self):
        recorded = [[step.text for step in sequence.steps] for sequence in SEQUENCES]
        self.assertEqual(recorded, [steps_of(seed) for seed in range(1, 101)])


class Manual(unittest.TestCase):
    def test_a_known_difference_is_one(self):
        for case in CASES + SEQUENCES:
            for step in case.steps:
                for engine, (_, result) in step.known.items():
                    self.assertNotEqual(result, step.result_on(engine), case.title)

    def test_it_lists_every_known_difference_and_no_other(self):
        known = {
            (name, engine)
            for engine in RECORDED
            for case in CASES + SEQUENCES
            for name in differences_in(case, engine)
        }
        listed = {(row[0], row[1].strip("`")) for row in table_under("Where the fake differs")}
        self.assertEqual(listed, known)

    def test_it_counts_the_cases_that_agree(self):
        def count(cases, engine):
            real = [case for case in cases if not case.fake_only]
            return f"{sum(not differences_in(case, engine) for case in real)} of {len(real)}"

        counts = [[f"`{name}`", count(CASES, name), count(SEQUENCES, name)] for name in RECORDED]
        self.assertEqual([[row[0], *row[-2:]] for row in table_under("How it is checked")], counts)


class Prunes(unittest.TestCase):
    def test_none_goes_to_what_is_taken_for_a_real_engine(self):
        with served(world_for(IMAGES, RECORDED[FIRST])) as stand_in:
            session = Session(stand_in, IMAGES, is_fake=False)
            session.step("create a")
            for step in ("POST /containers/prune", "output POST /v1.41/containers/%70rune"):
                with self.assertRaisesRegex(AssertionError, "never sent"):
                    session.step(step)
            self.assertEqual(session.step("state"), '["@a created 0"]')

    def test_the_cases_that_prune_are_those_marked_as_fake_only(self):
        for case in CASES + SEQUENCES:
            prunes = any("/prune" in step.text for step in case.steps)
            self.assertEqual(prunes, case.fake_only, case.title)


if __name__ == "__main__":
    suite.main()
