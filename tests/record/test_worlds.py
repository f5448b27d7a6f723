"""What `reapcheck record` writes, with a fake in the engine's place."""

import json

import suite
from fake import served
from recording import Case, program


class Worlds(Case):
    def through(self, inside, code, status=0):
        with served(inside) as engine, engine.unchanged():
            return self.record(engine, code, status)

    def test_settings_output_and_status_are_kept_though_the_program_never_asks(self):
        image = {"name": "x:latest", "command": ["job"], "ports": ["80/tcp"], "volumes": ["/data"]}
        image["health_check"] = ["CMD", "probe"]
        inside = {"images": [{**image, "stdout": "out\n", "stderr": "err\n", "exit": 3}]}
        world = self.through(inside, "run()\nwhile inspect()['State']['Running']: pass\ndelete()")
        self.assertEqual(world["images"], [image])
        process = {"image": "x:latest", "argv": ["job"], "stdout": "out\n", "stderr": "err\n"}
        world["processes"][0].pop("after", None)
        self.assertEqual(world["processes"], [{**process, "exit": 3}])

    def test_a_common_image_lends_no_volume_that_the_real_one_lacks(self):
        self.through({"common_images": False}, "run(Image='mysql')\ndelete('force=1')")
        self.assertIn("Its verdict there is clean", self.text)

    def test_ryuk_is_left_to_the_fake(self):
        world = self.through({}, "run('ryuk', Image='testcontainers/ryuk:0.11.0')\nrun()")
        self.assertNotIn("ryuk", json.dumps(world))

    def test_the_answer_to_sigterm_is_kept(self):
        inside = {"processes": [{"argv": ["deaf"], "ignores_signals": True}]}
        code = """
            for name in ("deaf", "polite"):
                run(name, Cmd=[name])
                assert call(f"POST /containers/{name}/stop?t=1")[0] == 204
        """
        found = self.through(inside, code)["processes"]
        ignores = {each["argv"][0]: each["ignores_signals"] for each in found}
        self.assertEqual(ignores, {"deaf": True, "polite": False})
        self.assertTrue(all(each["never_ends"] for each in found))

    def test_made_up_arguments_fit_again_and_execs_fit_in_any_order(self):
        execs = [{"argv": ["greet", "*"], "stdout": "hello {{1}}\n", "exit": 4}]
        execs += [{"argv": ["get", n], "stdout": f"is {n[0]}"} for n in ("1000", "2000")]
        execs += [{"argv": ["ls", "[*]"], "stdout": "star"}]
        steps = [
            'assert answer("greet", "job-" + token) == (f"hello job-{token}\\n", 4)',
            'assert answer("get", "1000") == ("is 1", 0)',
            'assert answer("get", "2000") == ("is 2", 0)',
            'assert answer("ls", "*") == ("star", 0)',
        ]
        world = self.through({"execs": execs}, "\n".join(["run()", *steps]))
        self.assertIn(["greet", "job-*"], [each["argv"] for each in world["execs"]])
        backwards = program("\n".join(["run()", *reversed(steps), "delete()"]))
        result = suite.reapcheck("run", "--world", self.path, *backwards)
        self.assertEqual(result.verdict, "clean", result.text)

    def test_files_that_were_read_are_kept(self):
        files = {"/out/a.txt": "one\n", "/out/deep/b.txt": "two\n", "/unread": "no"}
        code = "run()\nassert b'two' in call('GET /containers/box/archive?path=/out')[1]"
        world = self.through({"images": [{"name": "x", "files": files}]}, code)
        del files["/unread"]
        self.assertEqual(world["images"][0]["files"], {**files, "/out/": "", "/out/deep/": ""})

    def test_http_replies_keep_their_sequence_but_not_the_wait_for_the_service(self):
        http = [{"path": "/up", "status": 503, "times": 3}, {"path": "/up"}]
        states = [{"json": {"state": "busy"}, "times": 2}, {"json": {"state": "done"}}]
        http += [{"method": "GET", "path": "/jobs/*", **state} for state in states]
        code = """
            port = run(port=80)
            while call("GET /up", port=port)[0] != 200: pass
            seen = [call(f"GET /jobs/{token}", port=port)[1]["state"] for _ in range(4)]
            assert seen == ["busy", "busy", "done", "done"]
        """
        world = self.through({"ports": [{"port": 80, "http": http}]}, code)
        self.assertEqual(world["ports"][0]["http"], [{"method": "GET", "path": "/up"}, *http[2:]])

    def test_turns_are_kept_without_the_login(self):
        turns = [{"prefix": "AUTH", "say": "+OK\r\n"}, {"prefix": "PING", "say": "+PONG\r\n"}]
        port = {"port": 6379, "greeting": "hi\n", "framing": "redis", "turns": turns}
        code = r"""
            s = connect(run(port=6379))
            assert s.recv(99) == b"hi\n"
            s.sendall(b"*2\r\n$4\r\nAUTH\r\n$6\r\nsesame\r\n")
            assert s.recv(99) == b"+OK\r\n"
            s.sendall(b"*1\r\n$4\r\nPING\r\n")
            assert s.recv(99) == b"+PONG\r\n"
        """
        world = self.through({"ports": [port]}, code)
        self.assertEqual([turn["glob"] for turn in world["ports"][0]["turns"]], ["PING", "AUTH *"])

    def test_secrets_are_masked_wherever_they_turn_up(self):
        secrets = ["fromenv", "fromflag", "fromheader", "fromreply", "fromcookie", "fromurl"]
        said = " ".join(secrets)
        reply = {"json": {"access_token": "fromreply"}, "headers": {"Set-Cookie": "s=fromcookie"}}
        inside = {
            "images": [{"name": "x", "stdout": said, "files": {"/f": said}}],
            "execs": [{"argv": ["show"], "stdout": f"db://me:fromurl@host {said}"}],
            "ports": [{"port": 80, "http": [reply]}],
        }
        code = r"""
            port = run(port=80, Env=["DB_PASSWORD=fromenv"], Cmd=["serve", "--token", "fromflag"])
            answer("show")
            call("GET /containers/box/archive?path=/f")
            assert read_reply(send("GET /", None, "X-API-Key: fromheader\r\n", port))[0] == 200
        """
        world = self.through(inside, code)
        self.assertEqual(world["images"][0]["files"]["/f"], " ".join(["[redacted]"] * 6))
        self.assertEqual([each for each in secrets if each in json.dumps(world)], [])

    def test_what_cannot_be_replayed_is_named_and_a_failed_trial_keeps_the_world(self):
        tls = {"port": 443, "turns": [{"say": {"hex": "16 03 03 00"}}]}
        inside = {"ports": [tls], "execs": [{"argv": ["long"], "stdout": "line\n" * 20000}]}
        code = r"""
            s = connect(run(port=443))
            answer("long")
            s.sendall(b"\x16\x03\x01\x00")
            s.settimeout(2)
            assert s.recv(9)[:1] == b"\x16"
        """
        world = self.through(inside, code, status=1)
        self.assertLessEqual(len(world["execs"][0]["stdout"]), 65536)
        self.assertNotIn("ports", world)
        for words in ("uses TLS", "longer than 64 KiB", '"forward"', "does not get through"):
            self.assertIn(words, self.text)

    def test_a_world_stays_within_its_limit(self):
        inside = {"execs": [{"argv": ["say", "*"], "stdout": "{{1}}" + "line\n" * 12000}]}
        self.through(inside, "run()\nfor word in 'abcdefghijkl': answer('say', word)")
        self.assertTrue(400 * 1024 < self.path.stat().st_size <= 512 * 1024)
        self.assertIn("limit of 512 KiB", self.text)

    def test_a_failed_run_spares_the_earlier_world_and_keeps_what_it_saw(self):
        self.path.write_text('"earlier"')
        self.assertEqual(self.through({}, "run()\nsys.exit(5)", status=1), "earlier")
        self.assertIn("processes", json.loads(self.path.with_suffix(".json.partial").read_text()))

    def test_a_world_that_cannot_be_written_is_printed(self):
        self.through({}, f"run()\nos.mkdir({str(self.path)!r} + '.partial')\nsys.exit(1)", status=1)
        self.assertIn('"processes"', self.text)

    def test_a_program_that_makes_nothing_writes_nothing(self):
        self.assertIsNone(self.through({}, "pass", status=3))

    def test_bad_usage_runs_nothing(self):
        with served() as engine:
            for args, words in (
                (("--save", self.path), "record needs --engine"),
                (("--engine", engine.address), "record needs --engine"),
                (("--engine", engine.address, "--save", self.path / "a"), "--save: cannot write"),
            ):
                self.assertEqual(self.command(*args, *program("run()")), 2, self.text)
                self.assertIn(words, self.text)
            self.assertEqual(engine.must("GET", "/containers/json?all=1"), [])


if __name__ == "__main__":
    suite.main()
