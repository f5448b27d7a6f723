"""The classic builder, where conformance cannot reach: worlds, rules, verdicts and bad input."""

import json
import os
import sys
import unittest
from urllib.parse import quote

import suite
from common import FakeCase
from engine import messages_in, tar_of

DATABASE = {"name": "db", "command": ["serve"], "volumes": ["/data"], "stdout": "ready\n"}
TWO_RUNS = "FROM base\nRUN one\nRUN two\nCOPY a b\n"


class Builds(FakeCase):
    def build(self, context, query="t=app"):
        built = self.engine.build(context, query)
        self.assertIsNone(built.error)
        return built

    def config(self, image="app"):
        return self.must("GET", f"/images/{image}/json")["Config"]

    def log(self, name):
        return self.must("GET", f"/containers/{name}/logs?stdout=1")[8:]

    def commands_left(self):
        return [c["Command"] for c in self.must("GET", "/containers/json?all=1")]

    def test_an_image_keeps_what_the_world_says_of_its_base(self):
        answers = [{"image": "db", "argv": ["probe"], "stdout": "up"}]
        processes = [{"image": "db", "stdout": "ready\n"}]
        for world in ({"images": [DATABASE]}, {"images": [DATABASE], "processes": processes}):
            self.serve({**world, "execs": answers})
            self.build("FROM db AS a\nVOLUME /more\nFROM a\nENV A=1")
            self.build('FROM app\nCMD ["other"]', "t=tool")
            self.start("same", Image="app")
            self.start("other", Image="tool")
            self.assertEqual((self.log("same"), self.log("other")), (b"ready\n", b""))
            self.assertEqual(self.execute("other", "probe"), (0, "up", ""))
            self.assertEqual(self.config("tool")["Volumes"], {"/data": {}, "/more": {}})

    def test_an_entry_for_the_tag_wins(self):
        entry = {"name": "app", "command": ["mine"], "volumes": [], "env": ["A=2"], "exit": 4}
        self.serve({"images": [entry]})
        self.build('FROM x\nVOLUME /v\nENV A=1 B=1\nEXPOSE 80\nCMD ["theirs"]')
        config = self.config()
        self.assertEqual((config["Cmd"], config["Env"][1:]), (["mine"], ["A=2", "B=1"]))
        self.assertEqual((config["Volumes"], config["ExposedPorts"]), ({}, {"80/tcp": {}}))
        self.start("box", Image="app")
        self.assertEqual(self.state("box"), "exited 4")

    def test_a_health_check_reports_health_unless_it_is_turned_off(self):
        self.serve()
        self.build("FROM x\nHEALTHCHECK CMD true")
        self.start("on", Image="app", Healthcheck={"Test": [], "Retries": 2})
        self.start("off", Image="app", Healthcheck={"Test": ["NONE"]})
        self.assertEqual(self.inspect("on")["State"]["Health"]["Status"], "healthy")
        self.assertNotIn("Health", self.inspect("off")["State"])

    def test_volumes_are_a_guess_only_if_the_base_is_unknown(self):
        for base, guesses in (("known", 0), ("scratch", 0), ("unknown", 1)):
            self.serve({"images": [{"name": "known"}]})
            self.build(f'FROM {base}\nRUN x\nCMD ["y"]')
            self.must("DELETE", f"/containers/{self.create('box', Image='app')}")
            run = self.verdict()
            self.assertEqual((run["verdict"], len(run["assumed"])), ("clean", guesses), base)

    def test_a_rule_fails_a_step_whose_container_survives_with_its_volume(self):
        for step, left in (("", ["two"]), (" 2", ["one"]), (" 4", []), (" 99", []), (" 1", [])):
            self.serve({"images": [{**DATABASE, "name": "base"}]}, f"image.build: build fail{step}")
            self.assertIsNotNone(self.engine.build(TWO_RUNS).error)
            self.assertEqual(self.commands_left(), [f"/bin/sh -c {word}" for word in left])
            leaks = [(each["kind"], each["made_by"]["call"]) for each in self.verdict()["leaks"]]
            made = [("container", "image.build"), ("volume", "image.build")]
            self.assertEqual(sorted(leaks), made if left else [])

    def test_a_world_fails_a_step_or_a_base(self):
        steps = [{"line": "RUN o*", "image": "app", "exit": 7, "stdout": "no\n"}]
        gone = {"name": "gone", "missing": True, "pull_error": "denied"}
        self.serve({"build_steps": steps, "images": [gone, {"name": "*", "missing": True}]})
        self.build(TWO_RUNS, "t=other")
        built = self.engine.build(TWO_RUNS, "t=app&forcerm=1")
        self.assertEqual(built.messages[-1]["errorDetail"]["code"], 7)
        self.assertIn("\nno\n", built.output)
        self.assertEqual(self.engine.build("FROM gone").error, "denied")
        self.assertEqual((self.commands_left(), self.status("GET", "/images/app/json")), ([], 404))

    def test_contexts_and_the_syntax_of_buildkit(self):
        self.serve()
        text = "\ufeff# syntax=x\r\n# escape=`\r\nFROM --platform=$BUILDPLATFORM x\r\n"
        text += "RUN --mount=type=cache,target=/c <<-'END'\nnot an instruction\n\tEND\n"
        text += "COPY --link a b\nARG TARGETOS\nUSER `\r\n$TARGETOS\r\n"
        for mode in ("w", "w:gz", "w:bz2", "w:xz"):
            context = tar_of({"big": "x" * 2**21, "./in/file": text}, mode)
            quiet = self.build(context, "dockerfile=in/file&q=1")
            self.assertEqual(self.config(quiet.output.strip())["User"], "linux")

    def test_bad_input_is_refused_and_leaves_nothing(self):
        self.serve()
        for context, why in (
            (b"junk" * 300, "Error processing tar"),
            (tar_of({"Dockerfile": "FROM x", "more": "x" * 9000})[:4000], "Error processing tar"),
            ("#" * (2**20 + 1), "at most 1 MiB"),
            ("FROM x\n" * 1001, "at most 1000 instructions"),
            ("FROM x\nENV A=aa\n" + "ENV A=$A$A\n" * 99, "at most 256 KiB"),
            ("FROM x\nUSER " + "${A:-" * 9999, "line 2: .* too deep"),
            ("FROM x\nEXPOSE 1-65535", "at most 4096 ports"),
            ("FROM $NONE", "invalid reference"),
        ):
            self.assertRegex(self.engine.build(context).error, why)
        self.assertEqual(
            self.must("GET", "/images/json?filters=" + quote('{"dangling":["1"]}')), []
        )
        for files in ({}, {"manifest.json": "{}"}, {"manifest.json": '[{"Config":"none"}]'}):
            self.assertIn("error", self.must("POST", "/images/load", tar_of(files)))

    def test_buildkit_is_a_named_gap(self):
        self.serve()
        for path in ("/grpc", "/session", "/build?version=2"):
            self.assertEqual(self.status("POST", path), 501)
        self.assertRegex(self.verdict()["reasons"][0], "BuildKit.*--engine")

    def test_push_prunes_and_disk_usage(self):
        self.serve({"images": [{"name": "absent", "missing": True}]})
        self.build("FROM scratch\nVOLUME /v\nRUN x", "t=app&rm=0")
        usage = self.must("GET", "/system/df")
        self.assertEqual(
            [len(usage[key]) for key in ("Images", "Containers", "Volumes")], [3, 2, 2]
        )
        self.assertEqual(usage["VolumeUsage"]["ActiveCount"], 2)
        self.assertIn("aux", messages_in(self.must("POST", "/images/app/push"))[-1])
        self.assertIn("error", messages_in(self.must("POST", "/images/absent/push"))[-1])
        for kind in ("containers", "volumes", "images", "build"):
            self.must("POST", f"/{kind}/prune")
        images = self.must("GET", "/system/df")["Images"]
        self.assertEqual([image["RepoTags"] for image in images], [["app:latest"]])
        self.assertEqual(self.verdict()["verdict"], "clean")

    def test_statistics_stream_until_the_container_goes(self):
        self.serve()
        self.start("box", {"Memory": 2**26})
        stream = self.stream("GET", "/containers/box/stats")
        self.assertEqual(json.loads(stream.file.readline())["memory_stats"]["limit"], 2**26)
        self.must("DELETE", "/containers/box?force=1")
        stream.rest()


class Programs(unittest.TestCase):
    @staticmethod
    def builder(query):
        code = "import os, engine\n"
        code += f"built = engine.Engine(os.environ['DOCKER_HOST']).build({TWO_RUNS!r}, {query!r})\n"
        code += "raise SystemExit(built.error)"
        return ["--", sys.executable, "-c", code]

    def test_the_search_tries_a_failing_step(self):
        for query, rules in (("rm=1", [["image.build@1: build fail"]]), ("forcerm=1", [])):
            found = suite.reapcheck("explore", "--kinds=errors", "--depth=1", *self.builder(query))
            self.assertEqual([run["faults"] for run in found.runs[1:]], rules)

    def test_built_images_count_as_survivors_on_request(self):
        for query, name in (("t=app", "app:latest"), ("", "[0-9a-f]{64}")):
            (leak,) = suite.reapcheck("run", "--check=images", *self.builder(query)).run["leaks"]
            self.assertRegex(leak["name"], name)

    def test_clients_are_steered_unless_the_user_has_chosen(self):
        plain = {k: v for k, v in os.environ.items() if "BUILD" not in k and "BAKE" not in k}
        for chosen, seen in (
            ({}, "0"),
            ({"DOCKER_BUILDKIT": "1"}, "1"),
            ({"COMPOSE_BAKE": "1"}, ""),
        ):
            line = f'test "$DOCKER_BUILDKIT" = "{seen}"'
            result = suite.reapcheck("run", "--", "sh", "-c", line, env={**plain, **chosen})
            self.assertEqual(result.run["program"]["exit"], 0, chosen)


if __name__ == "__main__":
    suite.main()
