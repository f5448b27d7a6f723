"""reapcheck compare."""

import json
import tempfile
import unittest
from pathlib import Path

import suite
from searching import ERRORS_ONCE, explore, leaky, subject


def run(verdict, name="a", faults=(), **more):
    return {"name": name, "faults": list(faults), "verdict": verdict, **more}


def leak(*kinds):
    return run("leak", leaks=[{"kind": kind} for kind in kinds])


def report(*runs):
    return {"format": 1, "runs": list(runs)}


def compare(before, after, *options):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("before.json", "after.json")]
        paths[0].write_text(json.dumps(before))
        paths[1].write_text(json.dumps(after))
        return suite.reapcheck("compare", *paths, *options)


def changes(result):
    """The rules of each item, by kind of change; without what is unchanged or harmlessly new."""
    lists = result.report["changes"].items()
    return {
        key: ["; ".join(item["faults"]) for item in items]
        for key, items in lists
        if items and key not in ("new", "unchanged")
    }


class Compare(unittest.TestCase):
    def test_each_pair_of_verdicts(self):
        for before, after, change in (
            ("leak", "clean", "fixed"),
            ("hang", "blocked", "fixed"),
            ("clean", "leak", "broke"),
            ("blocked", "wrong", "broke"),
            ("unreached", "crash", "broke"),
            ("leak", "hang", "still_fails"),
            ("leak", "unreached", "no_longer_reached"),
            ("clean", "unreached", "no_longer_reached"),
            ("leak", None, "not_run"),
            (None, "leak", "new_failures"),
            (None, "clean", "new"),
            ("clean", "blocked", "unchanged"),
            ("unreached", "clean", "unchanged"),
        ):
            with self.subTest(before=before, after=after):
                sides = [report(run(v)) if v else report() for v in (before, after)]
                result = compare(*sides, "--verbose")
                self.assertEqual([k for k, v in result.report["changes"].items() if v], [change])
                self.assertEqual(result.status, 1 if change == "broke" else 0)
                self.assertIn(f"{before or 'not run'} -> {after or 'not run'}", result.text)
                self.assertEqual("nothing was compared" in result.text, not (before and after))

    def test_runs_match_on_name_and_faults(self):
        before = report(run("leak", "a", ["x", "y"]))
        after = report(run("clean", "b", ["x", "y"]), run("clean", "a", ["xy"]))
        self.assertEqual(changes(compare(before, after)), {"not_run": ["x; y"]})

    def test_the_worst_of_repeated_runs_counts(self):
        result = compare(report(run("leak")), report(run("clean"), run("leak"), run("clean")))
        self.assertEqual(list(changes(result)), ["still_fails"])

    def test_a_worse_leak_broke(self):
        one, two = leak("container"), leak("container", "container")
        more = "2 containers, up from 1"
        for before, after, worse in (
            ([one], [one], None),
            ([two], [one], None),
            ([one], [two], more),
            ([one], [one, two, one], more),
            ([one, two], [two], None),
            ([two], [leak("container", "network")], "1 network, up from 0"),
            ([run("wrong", leaks=[])], [one], "1 container, up from 0"),
            ([{**one, "unchecked": ["image"]}], [leak("container", "image")], None),
            ([run("hang", leaks=[], alive=one["leaks"])], [one], None),
            ([run("hang", leaks=[], alive=one["leaks"])], [two], more),
        ):
            with self.subTest(before=before, after=after):
                result = compare(report(*before), report(*after))
                (item,) = result.report["changes"]["broke" if worse else "still_fails"]
                self.assertEqual((result.status, item.get("worse")), (1 if worse else 0, worse))
                self.assertEqual(f"(worse: {worse})" in result.text, bool(worse))

    def test_a_worse_plan_broke_as_far_as_the_earlier_search_counted(self):
        def search(verdict="leak", **plan):
            return {**report(), "tried": [run(verdict, **plan)]}

        after = search(leaked=["container"], survivors={"container": 2})
        for before, status in (
            (search(leaked=["container"], survivors={"container": 1}), 1),
            (search(leaked=["container"], survivors={"container": 2}), 0),
            (search(leaked=["container"]), 0),
            (search(leaked=["volume"]), 1),
            (search("hang"), 0),
        ):
            with self.subTest(before):
                self.assertEqual(compare(before, after).status, status)

    def test_a_new_plan_broke_unless_its_finding_leaked_as_much(self):
        def search(rule, fingerprint, count):
            facts = {"cause": "c", "fingerprint": fingerprint, "survivors": {"container": count}}
            settings = {"shard": "1/1", "complete": True, "stacks": True}
            return {**report(), "search": settings, "tried": [run("leak", rule, [rule], **facts)]}

        for fingerprint, count, status in (("a", 1, 0), ("a-2", 1, 0), ("a", 2, 1), ("b", 1, 1)):
            with self.subTest(fingerprint=fingerprint, count=count):
                result = compare(search("x", "a", 1), search("y", fingerprint, count))
                self.assertEqual(result.status, status, result.text)

    def test_strict_also_fails_a_new_failure_that_is_not_marked_as_known(self):
        old = run("leak", "old")
        for added, status in (
            (run("clean"), 0),
            (run("leak"), 1),
            (run("leak", known_failure="matches"), 0),
            (run("leak", known_failure="differs"), 1),
        ):
            with self.subTest(added):
                self.assertEqual(
                    compare(report(old), report(old, added), "--strict").status, status
                )

    def test_a_leak_that_is_no_longer_looked_for_is_not_fixed(self):
        before = report(run("leak", leaks=[{"kind": "socket"}]))
        result = compare(before, report(run("clean", unchecked=["socket"])))
        self.assertEqual(list(changes(result)), ["no_longer_reached"])
        self.assertIn("a socket leaked before", result.text)
        result = compare(before, report(run("clean", unchecked=["memory"])))
        self.assertEqual(list(changes(result)), ["fixed"])

    def test_a_long_list_is_cut_and_shows_old_failures_first(self):
        runs = [run("clean", f"n{n}") for n in range(14)] + [run("leak", "\x1b[2Jlast")]
        text = compare(report(*runs), report()).text
        self.assertIn("Not run (15)\n  leak -> not run  \\x1b[2Jlast\n", text)
        self.assertIn("and 5 more", text)

    def test_a_fix_between_two_searches(self):
        before = explore(*ERRORS_ONCE, *subject("two_bugs")).report
        after = explore(*ERRORS_ONCE, *subject("careful")).report
        result = compare(before, after)
        self.assertEqual((result.status, list(changes(result))), (0, ["fixed"]))
        self.assertEqual(changes(result)["fixed"][0], "container.start@1: fail 500")
        back = compare(after, before)
        self.assertEqual((back.status, changes(back)), (1, {"broke": changes(result)["fixed"]}))
        self.assertIn(before["runs"][1]["replay"], back.text)

    def test_a_failure_at_a_call_that_the_change_added_broke(self):
        before = explore(*ERRORS_ONCE, *leaky("careful")).report
        after = explore(*ERRORS_ONCE, *leaky("swallowed-409")).report
        self.assertIn("container.kill@1: fail 500", changes(compare(before, after))["broke"])
        before["search"]["complete"] = False
        self.assertIn("container.kill@1: fail 500", changes(compare(before, after))["new_failures"])

    def test_a_failure_that_a_fix_uncovers_did_not_break(self):
        search = {"depth": 2, "kinds": [], "pruned": True, "shard": "1/1", "complete": True}
        before = {**report(run("leak", "x", ["x"], cause="old")), "search": search}
        deeper = run("leak", "x-y", ["x", "y"], cause="new")
        after = {**report(run("clean", "x", ["x"]), deeper), "search": search}
        result = compare(before, after)
        self.assertEqual(changes(result), {"fixed": ["x"], "new_failures": ["x; y"]})
        self.assertEqual(result.status, 0)

    def test_bad_input_names_the_file_and_the_place(self):
        for after, message in (
            ([], "after.json: not a report"),
            (report(run("clean"), run("fine")), 'after.json: runs[1] has no "verdict"'),
            (report({"verdict": "leak"}), 'runs[0] has no "name"'),
            (report({"name": "a", "verdict": "leak"}), 'runs[0] has no list of "faults"'),
            ({**report(), "tried": [run("leak", faults=[1])]}, "tried[0] has a fault that is no"),
        ):
            result = compare(report(), after)
            self.assertEqual(result.status, 2)
            self.assertIn(message, result.text)
        self.assertIn("takes two reports", suite.reapcheck("compare", "one.json").text)


if __name__ == "__main__":
    suite.main()
