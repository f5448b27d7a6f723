"""Every route of the control API, under `serve` and under `run`."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import suite
from engine import Connection
from serving import Controlled, Server

GATE = "container.delete: wait event:go, abandon"
# It tells the test where the socket is, and lives until the test hangs up.
IDLE = (
    "import os, sys\n"
    "with open(sys.argv[1], 'w') as pipe: pipe.write(os.environ['DOCKER_HOST'])\n"
    "open(sys.argv[1]).read()"
)


class Run(Controlled):
    """`reapcheck run` of a program that does nothing, so that the test can use its socket."""

    def __init__(self, folder, *args):
        self.pipe, self.report = Path(folder, "pipe"), Path(folder, "report.json")
        os.mkfifo(self.pipe)
        options = ["--json", self.report, "--timeout", f"{suite.DEADLINE}s", *args]
        self.process = subprocess.Popen(
            [suite.REAPCHECK, "run", *options, "--", sys.executable, "-S", "-c", IDLE, self.pipe],
            stdout=subprocess.PIPE,
            text=True,
        )
        super().__init__(self.pipe.read_text())
        self.result = None

    def stop(self):
        if not self.result:
            self.pipe.write_text("")
            text = self.process.communicate(timeout=suite.DEADLINE)[0]
            report = json.loads(self.report.read_text())
            self.result = suite.Result(self.process.returncode, text, report)
        return self.result


class Routes:
    def setUp(self):
        self.fake = self.start()

    def create(self, name="box", **config):
        self.fake.must("POST", f"/containers/create?name={name}", {"Image": "sandbox", **config})

    def send(self, method, path, body=None):
        return self.enterContext(closing(self.fake.send(method, path, body)))

    def refused(self, status, said, method, route, body=None):
        got, reply = self.fake.request(method, f"/_reapcheck/{route}", body)
        self.assertEqual(got, status, reply)
        self.assertRegex(reply["message"], said)

    def test_rules_are_added_listed_and_cleared(self):
        first, second = "system.ping@2: fail 500", "system.info: fail 503"
        self.assertEqual(self.fake.control("GET", "rules"), {"rules": []})
        self.fake.must("GET", "/_ping")
        added = self.fake.control("POST", "rules", {"rules": "SYSTEM.ping @2 : FAIL"})
        self.assertEqual(added, {"rules": [first]})
        self.fake.rules(second)
        self.assertEqual(self.fake.must("GET", "/v1.41/_reapcheck/rules")["rules"], [first, second])
        self.assertEqual([self.fake.request("GET", "/_ping")[0] for _ in "abc"], [200, 500, 200])
        self.assertEqual(self.fake.verdict()["unfired"], [second])
        self.assertEqual(self.fake.control("DELETE", "rules"), {"rules": []})
        self.fake.must("GET", "/info")
        self.assertEqual(self.fake.stop().verdict, "clean")

    def test_bad_rules_change_nothing(self):
        good = "system.ping: fail"
        for said, body in (
            ("container.delete", {"rules": [good, "container.delte: fail"]}),
            ('"rules"', {"rule": good}),
            ('"rules"', {}),
            ("string", {"rules": [good, 1]}),
            ("object", [good]),
            ("the request's body", b'{"rules": '),
            ("the request's body", b""),
            ("the request's body", b'{"rules": "system.ping: fail\\u0000 503"}'),
            ("more than 1000 rules", {"rules": [good] * 1001}),
        ):
            with self.subTest(str(body)[:60]):
                self.refused(400, said, "POST", "rules", body)
                self.assertEqual(self.fake.control("GET", "rules"), {"rules": []})

    def test_a_gate_holds_a_call_until_its_event(self):
        self.fake.rules(GATE)
        self.create()
        waiting = self.send("GET", "/_reapcheck/parked?call=container.*&timeout=1h")
        delete = self.send("DELETE", "/containers/box")
        self.assertEqual(waiting.getresponse().status, 200)
        self.assertEqual(self.fake.control("GET", "verdict")["verdict"], "leak")
        self.fake.parked("container.delete")
        self.fake.control("POST", "events/go")
        self.assertEqual(delete.getresponse().status, 204)
        self.assertEqual(self.fake.control("GET", "verdict")["verdict"], "clean")

    def test_a_gated_call_that_is_given_up_is_lost(self):
        self.fake.rules(GATE)
        self.create()
        delete = self.send("DELETE", "/containers/box")
        self.fake.parked("container.delete")
        delete.close()
        self.fake.control("POST", "events/event:go")
        run = self.fake.verdict()
        self.assertEqual(run["leaks"][0]["attempts"][0]["outcome"], "abandoned")
        self.assertIn("box", run["text"])
        self.assertEqual(self.fake.stop().status, 1)

    def test_parked_counts_calls_and_has_a_deadline(self):
        self.fake.rules("system.ping: wait event:go", "system.info: hang")
        self.send("GET", "/_ping")
        self.fake.parked("system.ping")
        self.fake.control("GET", "parked?timeout=0s")
        self.refused(408, "not parked in time", "GET", "parked?count=2&timeout=10ms")
        self.refused(408, "not parked in time", "GET", "parked?call=system.info&timeout=10ms")
        self.send("GET", "/info")
        self.fake.parked("system.*", 2)

    def test_an_event_can_be_awaited_and_stays_raised(self):
        self.fake.rules("system.ping: open event:pinged")
        self.refused(408, "not raised in time", "GET", "events/pinged?timeout=10ms")
        self.send("GET", "/_reapcheck/events/pinged?timeout=1h").close()
        waiting = self.send("GET", "/_reapcheck/events/pinged?timeout=1h")
        self.fake.must("GET", "/_ping")
        self.assertEqual(waiting.getresponse().status, 200)
        self.fake.control("GET", "events/pinged")

    def test_only_a_posted_verdict_lands_what_is_parked(self):
        self.fake.rules("container.create: wait event:never")
        create = self.send("POST", "/containers/create", {"Image": "sandbox"})
        self.fake.parked("container.create")
        so_far = self.fake.control("GET", "verdict")
        self.assertEqual(so_far["verdict"], "unreached")
        self.assertIn("still parked", so_far["reasons"][0])
        self.assertEqual(self.fake.verdict()["verdict"], "leak")
        self.assertEqual(create.getresponse().status, 201)
        self.send("POST", "/containers/create", {"Image": "sandbox"})
        self.fake.parked("container.create")

    def test_the_trace_has_the_calls_and_no_secret(self):
        self.create(Env=["TOKEN=hunter2-hunter2"])
        self.fake.request("GET", "/containers/absent/json?token=hunter2-hunter2")
        reply = self.fake.control("GET", "trace")
        calls = [(e["call"], e["status"]) for e in reply["trace"] if e["type"] == "call"]
        self.assertEqual(calls, [("container.create", 201), ("container.inspect", 404)])
        self.assertEqual(reply["trace_dropped"], 0)
        self.assertNotIn("hunter2", json.dumps([reply, self.fake.verdict()]))

    def test_a_checkpoint_finds_held_connections(self):
        self.assertIn("socket", self.fake.verdict()["unchecked"])
        self.send("GET", "/_reapcheck/rules").getresponse().read()
        self.create()
        self.fake.must("DELETE", "/containers/box")
        self.assertEqual(self.fake.control("GET", "checkpoint"), {"sockets": []})
        run = self.fake.verdict()
        self.assertEqual((run["verdict"], "socket" in run["checked"]), ("clean", True))
        held = self.send("GET", "/version")
        held.getresponse().read()
        sockets = self.fake.control("POST", "checkpoint")["sockets"]
        self.assertEqual([each["made_by"]["call"] for each in sockets], ["system.version"])
        held.close()
        self.assertEqual(self.fake.stop().kinds, {"socket"})

    def test_allow_takes_all_or_nothing(self):
        self.create()
        self.refused(400, "volume", "POST", "allow", {"allow": ["container", "volum:x"]})
        self.assertEqual(self.fake.verdict()["verdict"], "leak")
        self.fake.control("POST", "allow", {"allow": "container:b*"})
        run = self.fake.stop().run
        self.assertEqual((run["verdict"], run["allowed"][0]["name"]), ("clean", "box"))

    def test_reset_goes_back_to_the_start(self):
        self.fake = self.start("--fault", "system.ping@1: fail 503")
        self.assertEqual(self.fake.request("GET", "/_ping")[0], 503)
        self.create()
        self.fake.rules("system.info: wait event:never")
        self.fake.control("POST", "events/go")
        self.fake.control("POST", "allow", {"allow": "volume"})
        idle = self.send("GET", "/version")
        idle.getresponse().read()
        waiting = self.send("GET", "/_reapcheck/events/never?timeout=1h")
        parked = self.send("GET", "/info")
        self.fake.parked("system.info")
        self.fake.control("POST", "reset")
        self.assertRaises(OSError, parked.getresponse)
        self.assertEqual(waiting.getresponse().status, 408)
        self.assertEqual(self.fake.control("GET", "trace")["trace"], [])
        self.assertEqual(self.fake.control("GET", "checkpoint")["sockets"], [])
        self.assertEqual(self.fake.control("GET", "rules")["rules"], ["system.ping@1: fail 503"])
        self.refused(408, "not raised", "GET", "events/go?timeout=0s")
        idle.request("GET", "/_ping")
        self.assertEqual(idle.getresponse().status, 503)
        self.assertEqual(self.fake.must("GET", "/containers/json?all=1"), [])
        self.fake.must("POST", "/volumes/create", {"Name": "after"})
        result = self.fake.stop()
        leaks = {leak["name"] for leak in result.run["leaks"]}
        self.assertEqual(leaks, {"after", "box"} if self.remembers else {"after"}, result.text)

    def test_requests_that_arrive_together_are_all_answered(self):
        self.create()
        routes = ("reset", "verdict", "checkpoint") * 5
        for each in [self.send("POST", f"/_reapcheck/{route}") for route in routes]:
            reply = each.getresponse()
            self.assertIn(reply.status, (200, 503), reply.read())
        self.assertEqual(self.fake.must("GET", "/containers/json?all=1"), [])

    def test_requests_whose_sender_has_left_do_no_harm(self):
        for route in ("verdict", "checkpoint", "reset"):
            self.send("POST", f"/_reapcheck/{route}").close()
        self.assertEqual(self.fake.stop().status, 3)

    def test_rules_never_meet_the_control_api(self):
        self.fake.rules("*: fail")
        with closing(Connection(self.fake.address)) as connection:
            for path, status in (("/_reapcheck/rules", 200), ("/info", 500)) * 2:
                connection.request("GET", path)
                reply = connection.getresponse()
                self.assertEqual((reply.status, reply.read()[:1]), (status, b"{"))

    def test_bad_routes_and_parameters(self):
        self.refused(404, 'did you mean "verdict"', "GET", "verdit")
        self.refused(404, "unknown route", "POST", "events/")
        self.refused(404, "unknown route", "GET", "")
        self.refused(404, "unknown route", "GET", "%ff%1b")
        self.refused(405, "does not take GET", "GET", "reset")
        self.refused(400, 'did you mean "timeout"', "GET", "parked?timout=1s")
        self.refused(400, "a time such as", "GET", "events/go?timeout=soon")
        self.refused(400, "container.delete", "GET", "parked?call=container.delte")
        self.refused(400, "takes no parameter", "DELETE", "rules?rule=one")
        self.refused(400, "event's name", "POST", "events/go%20on")
        for count in ("0", "-1", "two", "", "99999999999"):
            self.refused(400, "whole number", "GET", f"parked?count={count}")
        self.assertEqual(self.fake.verdict()["unsupported"], [])


class UnderServe(Routes, unittest.TestCase):
    remembers = False

    def start(self, *args):
        return self.enterContext(Server(*args))

    def test_signals_are_refused(self):
        self.refused(400, "needs a program", "POST", "rules", {"rules": "system.ping: cancel"})


class UnderRun(Routes, unittest.TestCase):
    remembers = True

    def start(self, *args):
        run = Run(self.enterContext(tempfile.TemporaryDirectory()), *args)
        self.addCleanup(run.stop)
        return run

    def test_signals_are_accepted(self):
        self.fake.rules("system.ping: cancel")
        self.assertEqual(self.fake.stop().run["unfired"], ["system.ping: cancel"])


if __name__ == "__main__":
    suite.main()
