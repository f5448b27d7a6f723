"""One finding for each bug, at its line, and how findings are told."""

import unittest
from pathlib import Path

import suite
from searching import ERRORS_ONCE, bug, causes, explore, findings, subject

SOURCE = Path(__file__).with_name("bugs.py").read_text().splitlines()


def marks(facts):
    """The comments on the lines to fix."""
    return [SOURCE[each["at"]["line"] - 1].partition("  # ")[2] for each in facts]


class Grouping(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.whole = explore("--depth", 1, *bug("no_finally"))

    def test_one_missing_finally_is_one_finding_for_errors_and_cancels_at_every_call(self):
        first = findings(self.whole)[0]
        self.assertEqual(marks([first]), ["no finally"], self.whole.text)
        self.assertEqual(first["cause"], "leak/no-clean-up/container.inspect")
        self.assertEqual(first["calls"], ["container.inspect", "container.start", "container.stop"])
        self.assertEqual((first["on"], first["most"]), (["errors", "cancels"], {"container": 1}))
        self.assertEqual(first["where"], "tests/explore/bugs.py: no_finally")
        self.assertEqual(
            [frame["function"] for frame in first["fault_at"][:3]],
            ["send", "inspect", "no_finally"],
        )
        made_at = self.whole.runs[1]["leaks"][0]["made_at"]
        self.assertEqual(marks([{"at": made_at[2]}]), ["no finally"])

    def test_what_holds_for_any_program_comes_last_and_the_list_ends_the_output(self):
        self.assertEqual(
            [(each["cause"], each["general"]) for each in findings(self.whole)[1:]],
            [
                ("leak/interrupted", False),
                ("leak/unknown-outcome", True),
                ("leak/ends-on-SIGTERM", True),
            ],
        )
        lines = self.whole.text.splitlines()
        self.assertLess(len(lines), 70, self.whole.text)
        self.assertRegex(lines[-1], r"^  4\. leak .*Handle SIGTERM.*\[leak/ends-on-SIGTERM\]$")
        self.assertNotIn("Finding 3.", self.whole.text)
        first = self.whole.runs[1]
        for part in (first["finding"]["fix"], first["replay"], 'create("box")', 'inspect("box")'):
            self.assertIn(part, self.whole.text)

    def test_two_bugs_that_look_alike_are_two_and_one_with_two_callers_is_one(self):
        found = explore(*ERRORS_ONCE, "--only", "container.start", *bug("alike"))
        self.assertEqual(marks(findings(found)), ["no rollback", "the same mistake"], found.text)
        self.assertEqual(set(causes(found)), {"leak/no-clean-up/container.start"})

    def test_places_in_one_function_are_numbered_alike_in_every_part_of_a_search(self):
        options = (*ERRORS_ONCE, "--only", "container.start")
        first, second = findings(explore(*options, *bug("twice")))
        self.assertEqual(marks([first, second]), ["first of two", "second of two"])
        self.assertEqual(second["fingerprint"], first["fingerprint"] + "-2")
        alone = explore(*options, "--fault", "container.start@2: fail 500", *bug("twice"))
        self.assertEqual(marks(alone.runs[0]["fault_free_findings"]), ["second of two"])

    def test_a_clean_up_that_breaks_off_is_another_bug_than_a_late_try(self):
        found = explore(*ERRORS_ONCE, *bug("broken_off"))
        self.assertEqual(marks(findings(found)), ["outside the try", "stop comes first"])

    def test_the_links_of_a_pipeline_are_not_places_of_their_own(self):
        found = explore(*ERRORS_ONCE, *bug("pipeline"))
        self.assertEqual(marks(findings(found)), ["the pipeline"], found.text)

    def test_a_cancel_that_is_noticed_after_the_create_is_no_bug_of_the_create(self):
        options = ("--kinds", "cancels", "--depth", 1, "--only", "container.create,*.start")
        found = explore(*options, *bug("late_notice"))
        self.assertEqual(marks(findings(found)), ["stops early"], found.text)

    def test_what_an_earlier_turn_of_a_loop_made_is_the_loops_bug(self):
        found = explore(*ERRORS_ONCE, "--skip", "container.delete", *bug("two_loops"))
        self.assertEqual(marks(findings(found)), ["first loop", "second loop"], found.text)

    def test_three_signals_are_a_bug_of_their_own_only_where_one_leaks_nothing(self):
        options = ("--kinds", "cancels", "--depth", 1, "--only", "*.start,*.inspect")
        found = explore(*options, "--ignore", "ends-on-SIGTERM", *bug("impatient"))
        self.assertEqual(
            [(run["faults"], run["finding"]["calls"]) for run in found.runs[1:]],
            [
                (["container.start@1: cancel"], ["container.start"]),
                (["container.inspect@1: cancel, cancel, cancel"], ["container.inspect"]),
            ],
        )
        self.assertEqual(found.text.count("Found "), 2, found.text)

    def test_one_missing_trap_is_one_finding_for_errors_and_ctrl_c(self):
        options = ("--kinds", "errors,cancels", "--depth", 1, "--only", "volume.inspect")
        script = Path(__file__).with_name("no_trap.sh")
        found = explore(*options, "--ignore", "ends-on-SIGTERM", "--", "bash", script)
        places = [(each["at"]["line"], each["on"]) for each in findings(found)]
        self.assertEqual(places, [(8, ["errors", "cancels"])], found.text)

    def test_a_handler_that_exits_143_is_a_handler_but_a_wrapper_that_does_is_none(self):
        options = ("--kinds", "cancels", "--depth", 1, "--only", "container.start")
        options += ("--ignore", "ends-on-SIGINT")
        found = explore(*options, *bug("exits_on_sigterm"))
        self.assertEqual(marks(findings(found)), ["SystemExit is no OSError"], found.text)
        self.assertEqual(causes(found), ["leak/no-clean-up/container.start"])
        wrapper = ("--", "sh", "-c", 'trap : TERM; "$@"; exit', "sh")
        found = explore(*options, *wrapper, *bug("no_finally")[1:])
        self.assertEqual(causes(found), ["leak/ends-on-SIGTERM"], found.text)

    def test_a_command_that_fails_once_or_for_good_is_searched(self):
        options = ("--kinds", "surprises", "--depth", 1, "--only", "exec.start")
        for name, fault, mark in [
            ("job_fails", "exec.start@1: exec exit 1", "leaves if the job fails"),
            ("never_ready", "exec.start: exec exit 1", "leaves if it is never ready"),
        ]:
            found = explore(*options, *bug(name))
            self.assertEqual(marks(findings(found)), [mark], found.text)
            self.assertEqual(found.runs[1]["faults"], [fault])

    def test_a_plan_does_not_shrink_into_another_lines_bug(self):
        found = explore("--kinds", "errors", *bug("two_removals"))
        self.assertEqual(
            marks(findings(found)), ["one try at the end", "one try in the rollback"], found.text
        )
        self.assertEqual([len(run["faults"]) for run in found.runs[1:]], [1, 2])

    def test_a_fault_free_leak_has_its_line(self):
        found = explore(*ERRORS_ONCE, *bug("forgets"))
        self.assertEqual(marks(found.runs[0]["fault_free_findings"]), ["never removed"])
        self.assertRegex(found.text, r"bugs.py:\d+: With no fault")

    def test_without_stacks_the_trace_groups(self):
        found = explore(*ERRORS_ONCE, "--no-stacks", *bug("no_finally"))
        self.assertEqual(len(set(causes(found))), 3)
        self.assertEqual({each["where"] for each in findings(found)}, {""})
        self.assertEqual(found.report["search"]["locating_runs"], 0)

    def test_a_fingerprint_stays_what_baselines_hold(self):
        self.assertEqual(
            [each["fingerprint"] for each in findings(self.whole)],
            ["14113dc0a4724bac", "85471b1f101df4f7", "38c2e572c66a703d", "23d6ae081871d37f"],
        )


class Ignore(unittest.TestCase):
    def test_it_drops_a_cause_and_says_so(self):
        command = ("--kinds", "errors,lost-replies", "--depth", 1, *subject("two_bugs"))
        some = explore("--ignore", "leak/gives-up,unknown-outcome", *command)
        self.assertEqual((some.status, causes(some)), (1, ["leak/no-clean-up/container.start"]))
        self.assertRegex(some.text, r"Ignored +\d+ failing plans: leak/gives-up, leak/unknown-o")
        everything = explore("--ignore", "leak", *command)
        self.assertEqual((everything.status, causes(everything)), (0, []))

    def test_it_cannot_pass_a_program_that_fails_with_no_fault(self):
        self.assertEqual(explore("--ignore", "wrong", "--", "false").status, 1)

    def test_a_misspelt_cause_is_refused(self):
        refused = explore("--ignore", "leak/give-up", *subject("careful"))
        self.assertEqual(refused.status, 2)
        self.assertIn('unknown cause "leak/give-up"; did you mean "leak/gives-up"?', refused.text)


if __name__ == "__main__":
    suite.main()
