"""`explore --confirm` and its guard, with a fake in the engine's place."""

import json

import suite
from fake import served
from recording import Case, program

THEIRS = {
    "bystanders": {
        "containers": [{"name": "theirs"}, {"name": "resting", "state": "exited"}],
        "networks": [{"name": "their-net"}],
        "volumes": [{"name": "their-data"}],
    },
    "images": [{"name": "their-image:1"}, {"name": "my-tag", "missing": True}],
    "version": {"Os": "stand-in"},
}
# It leaks if its start fails.
LEAKS = "run()\ndelete()\n"
ON_THE_ENGINE = "call('GET /version')[1].get('Os') == 'stand-in'"

FORBIDDEN = [
    *((f"POST /{kind}/prune", None) for kind in ("containers", "networks", "volumes", "images")),
    ("POST /build/prune", None),
    ("POST /images/their-image:1/push", None),
    ("POST /images/create?fromImage=other", None),
    ("POST /images/load", None),
    *(
        (f"POST /containers/theirs/{verb}", {})
        for verb in ("stop", "kill", "restart", "pause", "rename?name=mine", "update", "resize")
    ),
    ("POST /containers/resting/start", None),
    ("POST /containers/theirs/exec", {"Cmd": ["true"]}),
    ("POST /containers/theirs/attach?stream=1&stdin=1", None),
    ("PUT /containers/theirs/archive?path=/", None),
    ("DELETE /containers/theirs?force=1", None),
    ("DELETE /networks/their-net", None),
    ("DELETE /volumes/their-data", None),
    ("POST /networks/my-net/connect", {"Container": "theirs"}),
    ("POST /networks/their-net/connect", {"Container": "mine"}),
    ("POST /networks/bridge/disconnect", {"container": "theirs"}),
    ("POST /images/x/tag?repo=their-image&tag=1", None),
    ("POST /build?t=their-image:1", None),
    ("POST /commit?container=theirs", None),
    ("POST /commit?container=mine&repo=their-image&tag=1", None),
    ("DELETE /images/their-image:1", None),
    ("POST /containers/create", {"Image": "x", "HostConfig": {"Binds": ["their-data:/d"]}}),
    ("POST /containers/create", {"Image": "x", "HostConfig": {"VolumesFrom": ["theirs"]}}),
    ("POST /swarm/init", {}),
]


class Confirm(Case):
    def explore(self, engine, code, *args, kinds="errors"):
        options = ("--depth", 1, "--kinds", kinds, "--confirm", engine.address, *args)
        with engine.unchanged():
            self.result = suite.reapcheck("explore", *options, *program(code))
        self.assertEqual(self.result.status, 1, self.result.text)
        return {
            run["faults"][0]: run["finding"]["engine"]
            for run in self.result.runs
            if "finding" in run
        }

    def test_a_finding_is_confirmed_in_every_report(self):
        junit, html = self.path.with_suffix(".xml"), self.path.with_suffix(".html")
        with served(THEIRS) as engine:
            found = self.explore(engine, LEAKS, "--junit", junit, "--html", html)
        confirmed = {"confirmed": True, "outcome": "confirmed", "verdict": "leak"}
        self.assertEqual(found["container.start@1: fail 500"], confirmed)
        for text in (self.result.text, junit.read_text(), html.read_text()):
            self.assertIn("Engine   confirmed on a real engine", text)

    def test_a_finding_that_the_engine_does_not_show_is_not(self):
        code = f"careful = {ON_THE_ENGINE}\ntry: run()\nfinally: careful and delete()\ndelete()"
        with served(THEIRS) as engine:
            found = self.explore(engine, code)["container.start@1: fail 500"]
        self.assertEqual((found["confirmed"], found["outcome"]), (False, "differs"))
        self.assertIn("its verdict there is clean", self.result.text)

    def test_what_leaks_there_with_no_fault_confirms_nothing(self):
        code = f"forgets = {ON_THE_ENGINE}\nrun()\nforgets or delete()"
        with served(THEIRS) as engine:
            found = self.explore(engine, code)["container.start@1: fail 500"]
        self.assertEqual(found["outcome"], "differs")

    def test_a_fault_that_only_the_fake_has_is_not_replayed(self):
        code = "run()\nassert inspect()['State']['ExitCode'] != 1\ndelete()"
        with served(THEIRS) as engine:
            found = self.explore(engine, code, kinds="surprises")
        outcomes = [each["outcome"] for rule, each in found.items() if "exit 1" in rule]
        self.assertEqual(set(outcomes), {"fake-only"})

    def test_nothing_that_would_change_a_bystander_reaches_the_engine(self):
        code = f"""
if {ON_THE_ENGINE}:
    run("mine")
    statuses = [
        call("POST /networks/create", {{"Name": "my-net"}})[0],
        call("POST /networks/my-net/connect", {{"Container": "mine"}})[0],
        call("POST /images/x/tag?repo=my-tag")[0],
        call("DELETE /images/my-tag")[0],
        call("DELETE /containers/absent")[0],
        call("GET /containers/theirs/json")[0],
        *(call(*each)[0] for each in json.loads(sys.argv[1])),
    ]
    delete(name="mine"), call("DELETE /networks/my-net")
    print(json.dumps(statuses), file=open({str(self.path)!r}, "a"))
{LEAKS}"""
        with served(THEIRS) as engine:
            exec_id = engine.must("POST", "/containers/theirs/exec", {"Cmd": ["true"]})["Id"]
            socket = {"Image": "x", "HostConfig": {"Binds": [f"{engine.path}:/s"]}}
            calls = [*FORBIDDEN, (f"POST /exec/{exec_id}/start", {})]
            calls.append(("POST /containers/create", socket))
            found = self.explore(engine, code.replace("sys.argv[1]", repr(json.dumps(calls))))
            verdict = engine.verdict()
            self.assertNotIn("belongs to someone else", str(verdict))
        removals = [each for each in verdict["trace"] if each.get("call") == "image.delete"]
        self.assertEqual({each["query"].rstrip("&") for each in removals}, {"noprune=1"})
        statuses = json.loads(self.path.read_text().splitlines()[0])
        self.assertEqual(statuses[:6], [201, 200, 201, 200, 404, 200])
        self.assertEqual([c for c, s in zip(calls, statuses[6:], strict=True) if s != 403], [])
        self.assertEqual(found["container.delete@1: fail 500"]["outcome"], "refused")
        self.assertIn("container.prune, which was not let through", self.result.text)

    def test_an_absent_engine_is_refused_before_the_search(self):
        result = suite.reapcheck("explore", "--confirm", f"unix://{self.path}", *program(LEAKS))
        self.assertEqual((result.status, result.runs), (2, []), result.text)
        self.assertIn("--confirm: ", result.text)


if __name__ == "__main__":
    suite.main()
