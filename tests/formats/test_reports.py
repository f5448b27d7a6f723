"""Reports of format 1 can still be compared, and today's reports have lost none of their keys."""

import json
import tempfile
import unittest
from pathlib import Path

import suite
from samples import SAMPLES, load, reapcheck

COMMANDS = load("commands.json")


def shapes(value, path=""):
    """Each key's path with its JSON type. Entries of the trace are told apart by their `type`."""
    is_number = type(value) in (int, float)
    yield f"{path}: {'number' if is_number else type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from shapes(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            kind = item.get("type", "") if isinstance(item, dict) else ""
            yield from shapes(item, f"{path}[{kind}]")


def verdicts(report):
    runs = report["runs"] + report.get("tried", [])
    return {(run["name"], *run["faults"]): run["verdict"] for run in runs}


class Reports(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.fresh = {name: reapcheck(*words) for name, words in COMMANDS.items()}

    def each(self):
        return [(name, load(f"reports/{name}.json"), self.fresh[name]) for name in COMMANDS]

    def test_each_report_has_its_command(self):
        self.assertEqual({path.stem for path in SAMPLES.glob("reports/*")}, set(COMMANDS))

    def test_every_key_is_still_written_with_its_type(self):
        for name, stored, fresh in self.each():
            with self.subTest(name):
                self.assertEqual(set(shapes(stored)) - set(shapes(fresh.report)), set(), fresh.text)
                self.assertEqual(fresh.report["format"], 1)

    def test_compare_reads_every_stored_run_and_finds_that_none_broke(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "fresh.json")
        for name, stored, fresh in self.each():
            with self.subTest(name):
                path.write_text(json.dumps(fresh.report))
                result = reapcheck("compare", f"reports/{name}.json", path)
                self.assertEqual(result.status, 0, result.text)
                read = {
                    (item["name"], *item["faults"]): item["before"]
                    for items in result.report["changes"].values()
                    for item in items
                    if "before" in item
                }
                self.assertEqual(read, verdicts(stored), result.text)


if __name__ == "__main__":
    suite.main()
