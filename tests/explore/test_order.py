"""Which plans a search tries, in what order, and what it says on the way."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite
from searching import ERRORS_ONCE, bug, causes, explore, findings, leaky, plans, subject


def calls(result):
    return {plan["call"] for plan in result.report["tried"]}


class Order(unittest.TestCase):
    def test_a_small_budget_tries_every_kind_and_only_at_creates_and_removals(self):
        found = explore("--max-runs", 7, "--jobs", 1, *leaky("careful"))
        kinds = {plan["kind"] for plan in found.report["tried"]}
        self.assertEqual(kinds, {"errors", "lost-replies", "cancels", "surprises"})
        self.assertEqual(calls(found), {"container.create", "container.delete"})

    def test_reads_from_one_place_get_fewer_faults_and_lose_no_finding(self):
        options = ("--kinds", "errors,cancels", "--depth", 1, "--only", "*.inspect,system.ping")
        pruned = explore(*options, *bug("asks_often"))
        whole = explore("--no-prune", *options, *bug("asks_often"))

        def count(site):
            return sum(plan[0].startswith(site) for plan in plans(pruned))

        self.assertEqual([count(f"container.inspect@{n}") for n in range(2, 8)], [0, 0, 0, 0, 3, 3])
        self.assertEqual([count(f"system.ping@{n}") for n in (2, 3)], [2, 2])
        left_out = pruned.report["search"]["left_out"]["same_place"]
        self.assertEqual(len(plans(pruned)) + left_out, len(plans(whole)))
        prints = [[each["fingerprint"] for each in findings(found)] for found in (pruned, whole)]
        self.assertEqual((len(prints[0]), prints[0]), (2, prints[1]))

    def test_only_and_skip_choose_the_calls(self):
        options = ("--only", "container.*", "--skip", "container.delete", "--skip", "*.create")
        found = explore("--kinds", "errors", *options, *subject("two_bugs"))
        self.assertEqual(calls(found), {"container.start"})
        self.assertEqual(found.report["search"]["skip"], ["container.delete", "*.create"])
        self.assertIn("plans at calls that --only or --skip leave out", found.text)
        for options, message in (
            (["--only", "container.remove"], '--only: unknown call "container.remove"; did you'),
            (["--skip", ","], "--skip: it names no call"),
            (["--only", "exec.*", "--skip", "*"], "leaves none"),
        ):
            refused = explore(*options, *subject("careful"))
            self.assertEqual(refused.status, 2)
            self.assertIn(message, refused.text)

    def test_a_fault_holds_in_every_run_and_once_in_what_is_saved(self):
        rule = "container.start: delay 1ms"
        with tempfile.TemporaryDirectory() as folder:
            options = ("--strict", "--fault", rule, "--save", folder)
            found = explore(*ERRORS_ONCE, *options, *subject("no_rollback"))
            saved = json.loads(Path(found.runs[1]["saved"]).read_text())
        self.assertEqual(found.runs[0]["faults"], [rule])
        self.assertEqual(causes(found), ["leak/no-clean-up/container.start"])
        self.assertEqual(saved["faults"], ["container.start@1: fail 500", rule])
        self.assertNotIn("--fault", found.runs[1]["saved_replay"])
        self.assertEqual(plans(found)[("container.create@1: fail 500",)], "clean")

    def test_a_fault_that_never_fires_leaves_nothing_to_search(self):
        found = explore("--fault", "volume.create: fail", *subject("careful"))
        self.assertEqual((found.status, plans(found)), (3, {}))

    def test_findings_and_the_cost_of_depth_2_are_printed_while_the_search_runs(self):
        command = [suite.REAPCHECK, "explore", *leaky("no-rollback-port", "--volumes")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as search:
            first = "".join(search.stdout.readline() for _ in range(3))
            search.terminate()
            rest = search.stdout.read()
        self.assertRegex(first, r"(?m)^Depth 1 takes \d+ runs .* depth 2 perhaps \d+ more \(about ")
        self.assertRegex(first, r"(?m)^Found .*life.c:\d+: If ")
        self.assertIn("incomplete (interrupted)", rest)
        self.assertNotIn("Depth 1", explore(*ERRORS_ONCE, *leaky("careful")).text)


if __name__ == "__main__":
    suite.main()
