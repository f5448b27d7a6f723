"""What runs in the fake's containers: the built-in commands, and a world's behaviours."""

import hashlib
import json
import threading
import time

import suite
from common import FakeCase
from fake import unframe
from waiting import until

HEALTH = "http://127.0.0.1:48080/health"
LOGIN = (
    "curl -fsS -X POST -H 'Content-Type: application/json' "
    """-d '{"query":"mutation { loginAsGuest { token { accessToken } } }"}' """
    "http://127.0.0.1:48080/graphql"
)


class Curl(FakeCase):
    def test_a_login_reaches_the_containers_caido(self):
        self.serve()
        self.start("box")
        code, out, err = self.execute("box", "sh", "-lc", LOGIN)
        self.assertEqual((code, err), (0, ""))
        self.assertTrue(json.loads(out)["data"]["loginAsGuest"]["token"]["accessToken"])

    def test_faults_become_exit_codes(self):
        rules = ["caido.health@1..3: fail 503", "caido.health@4: drop", "caido.health@5: hang"]
        self.serve(None, *rules)
        self.start("box")
        self.assertEqual(
            self.execute("box", "curl", "-fsS", HEALTH),
            (22, "", "curl: (22) The requested URL returned error: 503\n"),
        )
        code, out, err = self.execute("box", "curl", "-s", "--fail-with-body", HEALTH)
        self.assertEqual((code, bool(out), err), (22, True, ""))
        quiet = ["curl", "-s", "-o", "/dev/null", "-w", "<%{http_code}>\\n", HEALTH]
        self.assertEqual(self.execute("box", *quiet), (0, "<503>\n", ""))
        self.assertEqual(self.execute("box", *quiet), (52, "<000>\n", ""))
        self.assertEqual(self.execute("box", *quiet, "-m", "0.02")[0], 28)
        self.assertEqual(self.execute("box", *quiet, "-I"), (0, "<200>\n", ""))

    def test_a_curl_that_hangs_ends_with_its_container(self):
        self.serve(None, "caido.login: hang")
        self.start("box")
        running = self.exec_start("box", "bash", "--login", "-eo", "pipefail", "-c", LOGIN)
        self.must("POST", "/containers/box/kill")
        self.assertEqual(self.exec_end(*running), (137, "", ""))

    def test_text_that_is_only_an_argument_is_not_run(self):
        self.serve(None, "caido.*: fail")
        self.start("box")
        for argv in (["pkill", "-f", LOGIN], ["sh", "-c", f'pkill -f "curl -f {HEALTH}"']):
            self.assertEqual(self.execute("box", *argv), (0, "", ""))
        self.assertEqual(self.execute("box", "curl", "-f", "http://example.test/")[0], 0)
        self.assertEqual(self.verdict()["unfired"], ["caido.*: fail 500"])


class BuiltIn(FakeCase):
    def test_what_is_not_understood_keeps_a_container_running(self):
        self.serve()
        lines = ["nginx; exit 1", "echo a | cat", "sleep infinity", "true > file"]
        for number, line in enumerate(lines):
            self.start(f"box{number}", {"AutoRemove": True}, Cmd=["sh", "-c", line])
            self.assertEqual(self.state(f"box{number}"), "running 0", line)
        self.assertEqual(self.execute("box0", "sh", "-c", "false | cat"), (0, "", ""))
        self.assertEqual(self.execute("box0", "sleep", "soon")[0], 1)

    def test_which_signals_end_a_main_process(self):
        images = [
            {"name": "deaf", "ignores_signals": True},
            {"name": "polite", "ignores_signals": False},
        ]
        self.serve({"images": images})
        sleep = ["sleep", "600"]
        rows = [
            ("busybox", ["nginx"], False, "TERM", "exited 143"),
            ("busybox", ["nginx"], False, "USR1", "running 0"),
            ("busybox", sleep, False, "TERM", "running 0"),
            ("busybox", sleep, True, "INT", "exited 130"),
            ("busybox", sleep, True, "WINCH", "running 0"),
            ("deaf", ["nginx"], True, "TERM", "running 0"),
            ("polite", sleep, False, "TERM", "exited 143"),
        ]
        for number, (image, command, init, signal, state) in enumerate(rows):
            self.start(f"box{number}", {"Init": init}, Image=image, Cmd=command)
            self.must("POST", f"/containers/box{number}/kill?signal={signal}")
            self.assertEqual(self.settled(f"box{number}"), state, rows[number])

    def test_a_stop_waits_out_its_time(self):
        self.serve()
        self.start("box", Cmd=["sleep", "600"])
        began = time.monotonic()
        self.must("POST", "/containers/box/stop?t=1")
        self.assertGreater(time.monotonic() - began, 0.9)
        self.assertEqual(self.state("box"), "exited 137")

    def test_a_paused_container_gets_no_further(self):
        self.serve()
        self.start("clock")
        self.start("box", {"AutoRemove": True}, Cmd=["cat"], OpenStdin=True, StdinOnce=True)
        attached = self.stream("POST", "/containers/box/attach?stream=1&stdin=1&stdout=1")
        made, _ = self.exec_start("box", "sleep", "600")
        self.must("POST", "/containers/box/pause")
        attached.socket.sendall(b"late")
        attached.half_close()
        self.execute("clock", "sleep", "0.05")
        self.assertEqual(self.state("box"), "paused 0")
        self.assertTrue(self.must("GET", f"/exec/{made}/json")["Running"])
        self.must("POST", "/containers/box/unpause")
        self.assertEqual(unframe(attached.rest()), (b"late", b""))
        self.assertEqual(self.settled("box"), "gone")

    def test_a_large_input_comes_back_whole(self):
        self.serve()
        self.start("box")
        data = b"".join(hashlib.sha512(b"%d" % i).digest() for i in range(200_000))
        _, stream = self.exec_start("box", "sh", "-c", "sleep 0.05; cat", AttachStdin=True)
        writer = threading.Thread(target=lambda: (stream.socket.sendall(data), stream.half_close()))
        writer.start()
        echoed = unframe(stream.file.read())[0]
        writer.join()
        self.assertTrue(echoed == data)

    def test_a_terminal_echoes_and_ends_at_control_d(self):
        self.serve()
        self.start("box")
        _, stream = self.exec_start("box", "cat", AttachStdin=True, Tty=True)
        stream.socket.sendall(b"hi\r\x04")
        self.assertEqual(stream.rest(), b"hi\r\nhi\r\n")

    def test_the_log_keeps_its_end(self):
        self.serve({"images": [{"name": "loud", "stdout": "{{1}}\n" * 30 + "last\n", "exit": 0}]})
        self.start("box", Image="loud", Cmd=["say", "x" * 100_000])
        log = unframe(self.must("GET", "/containers/box/logs?stdout=1"))[0]
        self.assertEqual(log, (b"x" * 100_000 + b"\n") * 10 + b"last\n")

    def test_old_execs_are_forgotten(self):
        self.serve()
        self.start("box")
        made = []
        for _ in range(4097):
            made.append(self.must("POST", "/containers/box/exec", {"Cmd": ["true"]})["Id"])
            self.must("POST", f"/exec/{made[-1]}/start", {"Detach": True})
        self.assertEqual([self.status("GET", f"/exec/{i}/json") for i in made[:2]], [404, 200])


class Behaviours(FakeCase):
    def test_the_first_answer_that_fits_applies(self):
        execs = [
            {"argv": ["tool", "a*"], "stdout": "exact {{-1}}", "exit": 2},
            {"argv": ["tool", "..."], "image": "db:*", "stdout": "in db"},
            {"argv": ["tool", "..."], "line": "* --loud *", "stderr": "loud", "after": "10ms"},
        ]
        self.serve({"execs": execs})
        self.start("box")
        self.start("db", Image="db:16")
        self.assertEqual(self.execute("db", "tool", "a/b"), (2, "exact a/b", ""))
        self.assertEqual(self.execute("db", "tool"), (0, "in db", ""))
        self.assertEqual(self.execute("box", "tool", "--loud", "x"), (0, "", "loud"))
        self.assertEqual(self.execute("box", "tool", "a", "b"), (0, "", ""))

    def test_an_answer_reads_or_echoes_its_input(self):
        self.serve(
            {"execs": [{"argv": [word], "stdin": word, "exit": 4} for word in ("read", "echo")]}
        )
        self.start("box")
        for word, out in (("read", ""), ("echo", "text")):
            made, stream = self.exec_start("box", word, AttachStdin=True)
            stream.socket.sendall(b"text")
            self.assertTrue(self.must("GET", f"/exec/{made}/json")["Running"])
            stream.half_close()
            self.assertEqual(self.exec_end(made, stream), (4, out, ""))

    def test_an_answer_kills_other_execs(self):
        execs = [{"argv": ["work", "..."], "never_ends": True}, {"line": "end *", "kills": "{{1}}"}]
        self.serve({"execs": execs})
        self.start("box")
        by_line = self.exec_start("box", "work", "one")
        by_variable = self.exec_start("box", "work", Env=["JOB=7"])
        spared, _ = self.exec_start("box", "work", "two")
        self.execute("box", "end", "work o*")
        self.execute("box", "end", "JOB=7")
        self.assertEqual([self.exec_end(*each)[0] for each in (by_line, by_variable)], [137, 137])
        self.assertEqual(self.inspect("box")["ExecIDs"], [spared])

    def test_an_images_behaviour_replaces_the_command(self):
        images = [
            {"name": "server", "stderr": "ready\n"},
            {"name": "job", "after": "10ms", "exit": 9},
            {"name": "wrapped", "entrypoint": ["/entry.sh"]},
        ]
        self.serve({"images": images})
        for image in images:
            self.start(image["name"], Image=image["name"], Cmd=["false"])
        until(lambda: self.state("job") == "exited 9", "the job's end")
        self.assertEqual([self.state("server"), self.settled("wrapped")], ["running 0", "exited 1"])
        log = self.must("GET", "/containers/server/logs?stderr=1")
        self.assertEqual(unframe(log), (b"", b"ready\n"))

    def test_health(self):
        self.serve({"images": [{"name": "slow", "health": "starting"}]})
        self.start("well", Healthcheck={"Test": ["CMD", "check"]})
        self.start("slow", Healthcheck={"Test": ["CMD", "check"]}, Image="slow")
        self.start("none", Healthcheck={"Test": ["NONE"]})
        statuses = [
            each["Status"].partition("(")[2] for each in self.must("GET", "/containers/json")
        ]
        self.assertEqual(statuses, ["", "health: starting)", "healthy)"])
        self.must("POST", "/containers/well/kill")
        self.assertEqual(self.inspect("well")["State"]["Health"]["Status"], "unhealthy")


if __name__ == "__main__":
    suite.main()
