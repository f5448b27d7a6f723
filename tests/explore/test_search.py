"""What a search finds, how it groups it, and what it leaves out."""

import json
import tempfile
import unittest
from pathlib import Path

import suite
from searching import ERRORS_ONCE, causes, explore, leaky, plans, subject

NEIGHBOUR = {"format": 1, "bystanders": {"containers": [{"name": "neighbour"}]}}


class Search(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_finds_the_second_cancel(self):
        found = explore("--kinds", "cancels", "--verbose", *leaky("second-cancel"))
        self.assertEqual(causes(found), ["leak/interrupted"], found.text)
        self.assertEqual(found.status, 1)
        finding = found.runs[1]
        self.assertEqual(
            finding["faults"], ["container.create@1: cancel", "container.delete@1: cancel, abandon"]
        )
        self.assertEqual(finding["finding"]["status"], "confirmed")
        self.assertGreater(finding["finding"]["plans"], 10)
        for part in (finding["about"], finding["replay"], "given up", "1 finding in"):
            self.assertIn(part, found.text)

    def test_two_bugs_are_two_findings_each_of_one_rule(self):
        found = explore("--kinds", "errors,lost-replies", *subject("two_bugs"))
        self.assertEqual(
            [(run["faults"], run["finding"]["cause"]) for run in found.runs[1:]],
            [
                (["container.start@1: fail 500"], "leak/no-clean-up/container.start"),
                (["container.delete@1: fail 500"], "leak/gives-up"),
                (["container.create@1: apply, drop"], "leak/unknown-outcome"),
            ],
        )

    def test_a_masked_word_changes_no_cause(self):
        found = explore(*ERRORS_ONCE, *subject("shrugs"))
        self.assertEqual(causes(found), ["wrong/unreported"], found.text)

    def test_each_survivor_has_its_cause(self):
        found = explore(*ERRORS_ONCE, *subject("two_survivors"))
        self.assertEqual(causes(found), ["leak/left-out/volume", "leak/gives-up"], found.text)
        self.assertEqual(found.runs[1]["faults"], found.runs[2]["faults"])
        self.assertIn("container: it gives up", found.runs[2]["about"])
        self.assertIn("volume that it never tries", found.runs[1]["about"])

    def test_a_plan_with_a_needless_fault_is_shrunk(self):
        found = explore("--kinds", "errors", *leaky("swallowed-409"))
        self.assertEqual(causes(found), ["leak/gives-up"])
        self.assertEqual(len(found.runs[1]["faults"]), 1)

    def test_an_unhandled_signal_is_one_cause_at_every_call(self):
        found = explore("--kinds", "cancels,kills", "--depth", 1, *subject("careful"))
        for signal in ("INT", "TERM", "KILL"):
            self.assertEqual(causes(found).count(f"leak/ends-on-SIG{signal}"), 1, found.text)

    def test_polling_is_cut_short_but_its_last_call_is_tried(self):
        found = explore(*ERRORS_ONCE, *subject("polls"))
        self.assertLess(len(plans(found)), 30)
        self.assertEqual(plans(found)[("container.inspect@201: fail 500",)], "leak")
        self.assertEqual(found.report["search"]["left_out"]["loops"], 2 * (201 - 9))
        self.assertIn("384 plans in the middle of a loop", found.text)

    def test_threads_do_not_derail_it(self):
        found = explore("--kinds", "errors", *subject("threads"))
        self.assertEqual(causes(found), ["leak/gives-up"], found.text)
        self.assertEqual(found.runs[1]["faults"], ["volume.delete@1: fail 500"])
        tried = [frozenset(plan["faults"]) for plan in found.report["tried"]]
        self.assertEqual(len(tried), len(set(tried)))

    def test_a_failure_that_does_not_recur_is_flaky(self):
        mark = self.folder / "mark"
        found = explore(*ERRORS_ONCE, "--jobs", 1, "--repeat", 3, *subject("flaky", mark))
        facts = found.runs[1]["finding"]
        self.assertEqual((facts["status"], facts["reruns"], facts["reruns_alike"]), ("flaky", 3, 0))
        self.assertEqual((found.status, found.runs[1]["verdict"]), (1, "leak"))
        self.assertIn("Flaky: 0 of 3 reruns", found.text)

    def test_a_crash_is_a_finding(self):
        found = explore(*ERRORS_ONCE, *subject("crashes"))
        self.assertEqual(causes(found), ["crash/container.create", "crash/container.start"])

    def test_a_blocked_removal_is_a_finding_only_if_the_program_hides_it(self):
        honest = explore(*ERRORS_ONCE, *subject("careful"))
        self.assertEqual((honest.status, causes(honest)), (0, []))
        self.assertEqual(plans(honest)[("container.delete: fail 500",)], "blocked")
        quiet = explore(*ERRORS_ONCE, *subject("keeps_quiet"))
        self.assertEqual(causes(quiet), ["wrong/unreported"])
        self.assertEqual(explore(*ERRORS_ONCE, "--best-effort", *subject("keeps_quiet")).status, 0)

    def test_a_bystander_is_a_finding_and_its_world_is_saved(self):
        world = self.folder / "world.json"
        world.write_text(json.dumps(NEIGHBOUR))
        found = explore(*ERRORS_ONCE, "--world", world, "--save", self.folder, *subject("sweeps"))
        self.assertEqual(causes(found), ["wrong/bystander"], found.text)
        world.unlink()
        again = suite.reapcheck("run", found.runs[1]["saved"], *subject("sweeps"))
        self.assertEqual(again.verdict, "wrong")

    def test_what_a_fault_does_to_a_bystander_is_not_the_programs_doing(self):
        world = self.folder / "world.json"
        world.write_text(json.dumps(NEIGHBOUR))
        options = ("--kinds", "surprises", "--depth", 1, "--world", world)
        found = explore(*options, *subject("looks_around"))
        self.assertEqual(found.status, 0, found.text)
        self.assertEqual(plans(found)[("container.inspect@1: container vanish",)], "clean")

    def test_a_failed_start_removes_an_auto_remove_container_as_an_engine_does(self):
        found = explore(*ERRORS_ONCE, *subject("trusts_auto_remove"))
        self.assertEqual(plans(found)[("container.start@1: container vanish, fail 500",)], "clean")
        self.assertNotIn(("container.start@1: fail 500",), plans(found))

    def test_the_then_command_is_not_explored(self):
        then = str(suite.TEST_BIN / "leaky-careful")
        alone = explore(*ERRORS_ONCE, *subject("careful"))
        followed = explore(*ERRORS_ONCE, "--then", then, *subject("careful"))
        self.assertEqual(plans(followed).keys(), plans(alone).keys())

    def test_a_call_that_the_fake_lacks_is_named(self):
        found = explore(*ERRORS_ONCE, *subject("asks_too_much"))
        self.assertEqual(found.status, 0)
        self.assertRegex(found.text, "calls that the fake lacks: .*swarm")
        self.assertEqual(explore(*ERRORS_ONCE, "--strict", *subject("asks_too_much")).status, 3)

    def test_shards_split_the_plans_and_pruning_only_drops_some(self):
        command = ("--kinds", "errors", *leaky("retry-overwrites"))
        whole = explore(*command)
        shards = [plans(explore("--shard", f"{k}/2", *command)) for k in (1, 2)]
        self.assertEqual({**shards[0], **shards[1]}, plans(whole))
        self.assertFalse(shards[0].keys() & shards[1].keys())
        unpruned = explore("--no-prune", *command)
        self.assertLess(plans(whole).items(), plans(unpruned).items())
        self.assertEqual(causes(unpruned), causes(whole))


if __name__ == "__main__":
    suite.main()
