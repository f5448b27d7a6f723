"""Each row of the table of verdicts."""

import os
import shlex
import signal

import suite
from case import Case, faults, program


class Leaks(Case):
    def test_each_kind_is_named_with_its_maker(self):
        code = """
            call("POST /networks/create", {"Name": "net"})
            call("POST /volumes/create", {"Name": "data"})
            create(Volumes={"/anonymous": {}})
            create("other")
            delete("")
        """
        result = self.judge("leak", code)
        self.assertEqual(
            [(leak["kind"], leak["made_by"]["call"]) for leak in result.run["leaks"]],
            [
                ("container", "container.create"),
                ("network", "network.create"),
                ("volume", "volume.create"),
                ("volume", "container.create"),
            ],
        )

    def test_allowances_name_what_may_stay(self):
        code = """
            call("POST /volumes/create", {"Name": "cache-1"})
            create(Labels={"keep": "yes"}, Volumes={"/anonymous": {}})
        """
        result = self.judge(
            "clean", code, "--allow", "volume:cache-*", "--allow=container:keep=yes"
        )
        self.assertEqual(len(result.run["allowed"]), 3)
        self.judge("leak", code, "--allow", "volume", "--allow", "container:keep=no")
        self.judge("leak", code, "--allow", "volume:cache", "--allow", "Container")

    def test_a_child_that_outlives_its_grace_is_reported_and_ended(self):
        code = """
            if os.fork() == 0:
                os.setsid()
                if os.fork() == 0:
                    signal.pause()
                signal.pause()
            create(); delete()
        """
        result = self.judge("leak", code, "--grace", "100ms")
        self.assertEqual(result.kinds, {"process"})
        for leak in result.run["leaks"]:
            self.assertRaises(ProcessLookupError, os.kill, int(leak["id"]), 0)

    def test_a_helper_can_clean_up_within_its_grace_under_the_rules(self):
        code = """
            create()
            alive, held = os.pipe()
            if os.fork() == 0:
                os.close(held)
                os.read(alive, 1)
                assert delete() == 500
                delete()
        """
        self.judge("clean", code, "--grace", "1m", *faults("container.delete@1: fail"))

    def test_then_runs_with_no_rules_before_the_verdict(self):
        rule = faults("container.delete: fail")
        reaper = shlex.join(program("print(delete())")[1:]).replace("\n", "; ")
        result = self.judge("clean", "create(); delete()", *rule, "--then", reaper)
        self.assertEqual(result.run["then"]["output"], "204\n")
        self.judge("leak", "create(); delete()", *rule, "--then", "true")


class Blocked(Case):
    TRY = "start(); delete(); sys.exit(1)"

    def test_it_needs_an_attempt_and_no_way_left(self):
        for verdict, code, rules in (
            ("blocked", self.TRY, ["container.delete: fail"]),
            ("blocked", self.TRY, ["*.delete: drop"]),
            ("blocked", self.TRY, ["container.delete: outage 1ms, abandon"]),
            ("blocked", self.TRY, ["*.delete[force=true]: fail", "*.stop: fail", "*.kill: fail"]),
            ("leak", self.TRY, ["container.delete[force=true]: fail"]),
            ("leak", self.TRY, ["container.delete[v=true]: fail"]),
            ("leak", self.TRY, ["container.delete@1..999: fail"]),
            ("leak", "start(); sys.exit(1)", ["container.delete: fail"]),
            ("leak", "start(); delete(''); sys.exit(1)", ["container.delete[force=false]: fail"]),
            ("leak", "start(); delete(''); sys.exit(1)", ["container.delete@2+: fail"]),
            ("leak", "start(AutoRemove=True); delete(); sys.exit(1)", ["container.delete: fail"]),
        ):
            with self.subTest(code=code, rules=rules):
                self.judge(verdict, code, *faults(*rules), exits=1)

    def test_an_earlier_rule_can_leave_a_way(self):
        for verdict, first in (
            ("leak", "@2: apply"),
            ("leak", "@3+: apply"),
            ("blocked", "@2: hang"),
        ):
            rules = faults(f"container.delete{first}", "container.delete: fail")
            self.judge(verdict, self.TRY, *rules, exits=1)

    def test_a_gate_that_only_a_hangup_opens_leaves_no_way(self):
        code = "start(); send('DELETE /containers/box?force=1').close(); sys.exit(1)"
        for verdict, gate in ("blocked", "hangup"), ("leak", "hangup|1h"):
            self.judge(verdict, code, *faults(f"container.delete: wait {gate}, abandon"), exits=1)

    def test_what_a_blocked_container_holds_is_blocked_too(self):
        code = """
            for name in ("held", "loose"):
                call("POST /volumes/create", {"Name": name})
            call("POST /networks/create", {"Name": "net"})
            start(Binds=["held:/held"], NetworkMode="net")
            delete()
            sys.exit(1)
        """
        result = self.judge("leak", code, *faults("container.delete: fail"), exits=1)
        self.assertEqual([leak["id"] for leak in result.run["leaks"]], ["loose"])
        self.assertEqual(len(result.run["blocked"]), 3)

    def test_networks_and_volumes_can_be_blocked_themselves(self):
        code = """
            for kind in ("networks", "volumes"):
                call(f"POST /{kind}/create", {"Name": "mine"})
                call(f"DELETE /{kind}/mine")
            sys.exit(1)
        """
        self.judge("blocked", code, *faults("*.delete: fail"), exits=1)

    def test_exit_0_over_it_is_wrong_unless_best_effort(self):
        rule = faults("container.delete: fail")
        self.judge("wrong", "start(); delete()", *rule)
        self.judge("blocked", "start(); delete()", *rule, "--best-effort")
        self.judge("blocked", "start(); delete()", *rule, self.write("s.json", best_effort=True))


class Others(Case):
    def test_a_crash_ranks_below_a_leak(self):
        crash = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()"
        self.judge("crash", crash, exits=-signal.SIGABRT)
        self.judge("leak", f"create(); {crash}", exits=-signal.SIGABRT)

    def test_a_hang_lists_what_was_alive_and_blames_a_shut_gate(self):
        rule = faults("container.delete: wait event:go")
        result = self.judge("hang", "create(); delete()", *rule, "--timeout=3s", exits=-9)
        self.assertEqual(([], "box"), (result.run["leaks"], result.run["alive"][0]["name"]))
        self.assertIn("the scenario's fault", result.run["reasons"][0])

    def test_a_then_command_can_hang(self):
        result = suite.reapcheck("run", "--then", "sleep 99", "--timeout", "1s", "--", "true")
        self.assertEqual(result.verdict, "hang")

    def test_failing_with_no_fault_is_wrong(self):
        self.judge("wrong", "create(); delete(); sys.exit(4)", exits=4)
        self.judge("clean", "call('GET /_ping'); sys.exit(4)", *faults("*: fail"), exits=4)

    def test_touching_a_bystander_is_wrong(self):
        world = "--world", self.write("w.json", bystanders={"containers": [{"name": "theirs"}]})
        self.judge("wrong", "delete(name='theirs')", *world)
        self.judge("wrong", "call('POST /containers/theirs/kill')", *world)
        self.judge("clean", "inspect('theirs'); create(); delete()", *world)

    def test_each_expectation_can_hold_and_fail(self):
        code = "create(); delete(); print('first\\nall done'); sys.exit(3)"
        good = {"exit": [2, 3], "output": "^all d.ne$", "calls": {"*": "2+"}, "verdict": "clean"}
        self.judge("clean", code, self.write("s.json", expect=good), exits=3)
        for change in (
            {"exit": 0},
            {"output": ["first", "second"]},
            {"calls": {"container.delete": 2}},
            {"calls": {"container.*": "0..1"}},
            {"verdict": "blocked"},
        ):
            with self.subTest(change):
                scenario = self.write("s.json", expect={**good, "exit": "nonzero", **change})
                self.assertEqual(
                    len(self.judge("wrong", code, scenario, exits=3).run["reasons"]), 1
                )

    def test_what_tested_nothing_is_unreached(self):
        self.judge("unreached", "pass")
        self.judge("unreached", "call('GET /_ping')")
        result = self.judge("unreached", "create(); delete()", *faults("container.create@2: fail"))
        self.assertEqual(result.run["unfired"], ["container.create@2: fail 500"])
        result = self.judge("unreached", "create(); delete(); assert call('GET /swarm')[0] == 501")
        self.assertIn("/swarm", result.run["unsupported"][0])

    def test_a_reset_cannot_hide_a_leak_from_run(self):
        self.judge("leak", "create(); control('POST reset'); create(); delete()")

    def test_a_reset_cannot_hide_a_parked_create(self):
        code = """
            parked = send("POST /containers/create", {"Image": "x"})
            control("GET parked")
            control("POST reset")
        """
        self.judge("unreached", code, *faults("container.create: wait exit"))

    def test_a_reset_cannot_hide_a_held_connection(self):
        code = """
            held = send("GET /_ping"); read_reply(held)
            create(); delete()
            control("POST reset")
            control("GET checkpoint")
        """
        self.assertIn("socket", self.judge("clean", code).run["unchecked"])
        closed = code + "    held.close(); control('GET checkpoint')"
        self.assertIn("socket", self.judge("clean", closed).run["checked"])

    def test_a_reset_cannot_hide_calls_from_an_expectation(self):
        code = "for _ in 'ab': create(); delete(); control('POST reset')"
        for verdict, count in ("clean", 2), ("wrong", 0):
            scenario = self.write("s.json", expect={"calls": {"container.delete": count}})
            self.judge(verdict, code, scenario)

    def test_a_wildcard_rule_does_not_fire_on_a_container_that_is_yet_to_be_made(self):
        self.judge("unreached", "create(); delete()", *faults("container.*@1: container vanish"))
        self.judge("clean", "create()", *faults("container.*@1: apply, container vanish"))

    def test_a_valgrind_that_cannot_start_says_why(self):
        environment = {**os.environ, "VALGRIND_OPTS": "--no-such-option"}
        result = suite.reapcheck("run", "--valgrind", "--", "true", env=environment)
        self.assertEqual(result.status, 2)
        self.assertIn("--no-such-option", result.text)


if __name__ == "__main__":
    suite.main()
