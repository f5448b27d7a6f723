"""sandman and the careful programs pass the catalogue, and its files keep to the conventions."""

import re
import sys
import unittest

from shipped import CLASSES, SCENARIOS, class_of
from suite import ROOT, TEST_BIN, main, reapcheck

FOR_ANY_PROGRAM = {name for name, scenario in SCENARIOS.items() if "program" not in scenario}


class Files(unittest.TestCase):
    def test_the_manual_lists_the_fourteen_classes(self):
        page = (ROOT / "docs/catalogue.md").read_text()
        section = page.split("## The classes")[1].split("\n## ")[0]
        self.assertEqual(set(re.findall(r"^\| `([a-z-]+)` \|", section, re.MULTILINE)), CLASSES)
        self.assertEqual(len(CLASSES), 14)
        self.assertGreaterEqual(len(SCENARIOS), 50)

    def test_each_says_what_it_does_and_expects_and_cites_a_report(self):
        for name, scenario in SCENARIOS.items():
            with self.subTest(name):
                self.assertRegex(scenario["about"], r"^\S.*\.$")
                self.assertRegex(scenario["source"], r"^https://github\.com/\S+/(issues|pull)/\d+$")
                self.assertTrue(scenario["driver"]["expect"])

    def test_a_bare_name_means_one_scenario(self):
        names = [name.split("/")[1] for name in SCENARIOS] + list(CLASSES)
        self.assertEqual(sorted(names), sorted(set(names)))


class Runs(unittest.TestCase):
    def test_sandman_passes_all(self):
        result = reapcheck("run", "--strict")
        self.assertEqual(result.status, 0, result.text)
        self.assertEqual({run["name"] for run in result.runs}, set(SCENARIOS))
        for run in result.runs:
            with self.subTest(run["name"]):
                expected = SCENARIOS[run["name"]]["driver"]["expect"]
                self.assertEqual(run["verdict"], expected.get("verdict", "clean"))
                if "signal" not in run["program"]:
                    self.assertIn("socket", run["checked"])

    def passes_every_class(self, *words):
        result = reapcheck("run", *sorted(CLASSES), *words)
        self.assertEqual(result.status, 0, result.text)
        reached = {run["name"] for run in result.runs if run["verdict"] != "unreached"}
        self.assertEqual({class_of(name) for name in reached}, CLASSES)
        return {run["name"] for run in result.runs}

    def test_the_careful_c_program_passes_every_class(self):
        program = [TEST_BIN / "leaky-careful", "--caido", "--volumes", "--guardian"]
        self.assertEqual(self.passes_every_class("--caido", "--", *program), FOR_ANY_PROGRAM)

    def test_the_careful_python_program_passes_every_class(self):
        program = [sys.executable, "-IS", ROOT / "tests/leaky/careful.py", "--guardian"]
        with_caido = {
            name
            for name, scenario in SCENARIOS.items()
            if any(rule.startswith("caido.") for rule in scenario.get("faults", []))
        }
        self.assertEqual(self.passes_every_class("--", *program), FOR_ANY_PROGRAM - with_caido)


if __name__ == "__main__":
    main()
