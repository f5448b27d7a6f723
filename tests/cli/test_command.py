"""The command line: finding scenarios, running many, replaying, and being interrupted."""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess

import suite
from case import Case, faults, program

LIFE = program("create(); delete()")


def plain(*args, **options):
    return subprocess.run(
        [suite.REAPCHECK, *args], capture_output=True, text=True, timeout=suite.DEADLINE, **options
    )


def names(result):
    return [run["name"] for run in result.runs]


class Usage(Case):
    def test_mistakes_exit_2_and_say_why(self):
        required = self.write("r.json", program="required")
        (self.folder / "empty").mkdir()
        for args, words in (
            ([], "Usage"),
            (["rnu"], 'did you mean "run"?'),
            (["run", "--stirct"], 'did you mean "--strict"?'),
            (["run", "--depth", "2"], 'not an option of "reapcheck run"'),
            (["run", "--jobs"], "--jobs needs a value"),
            (["run", "--jobs", "0"], "from 1 to"),
            (["run", "--strict=yes"], "takes no value"),
            (["run", "--timeout", "30"], "such as 200ms or 30s"),
            (["run", "--shard", "3/2"], "K/N"),
            (["run", "--then", "a", "--then", "b"], "only once"),
            (["run", "--allow", "volumes"], 'did you mean "volume"?'),
            (["run", "--fault", "exec.strat: fail"], 'did you mean "exec.start"?'),
            (["run", "--fault", "\x1b[2J"], "\\x1b[2J"),
            (["run", *faults("*: hang") * 1001], "more than 1000 rules"),
            (["run", "--keep"], "needs --engine"),
            (["run", "--world", "absent"], "cannot read absent"),
            (["run", "--json", "/nonexistent/r.json"], "cannot write the report"),
            (["run", "--"], "no program follows"),
            (["run", "--", "no-such-program"], "not on PATH"),
            (["run", "--", self.folder], "Is a directory"),
            (["run", "bootstarp"], 'did you mean "bootstrap"?'),
            (["run", "python3", "app.py"], 'go after "--"'),
            (["run", "./absent.json"], "cannot read"),
            (["run", self.folder / "empty"], "holds no scenario"),
            (["run", required], "requires a program"),
            (["run", self.write("d.json", program="driver"), "--", "true"], "driver alone"),
            (["list"], "calls, steps, scenarios or images"),
            (["list", "stpes"], 'did you mean "steps"?'),
            (["list", "--", "x"], "runs no program"),
        ):
            with self.subTest(args[:4]):
                done = plain(*args)
                self.assertEqual(done.returncode, 2)
                self.assertIn(words, done.stderr)

    def test_a_bad_file_stops_the_command_before_any_run(self):
        self.write("a.json")
        (self.folder / "b.json").write_text('{"format": 1,\n "faults": [\n  "*: fial"]}')
        result = suite.reapcheck("run", self.folder, "--", "touch", self.folder / "ran")
        self.assertEqual(result.status, 2)
        self.assertRegex(result.text, r'b\.json:3: .*did you mean "fail"')
        self.assertFalse((self.folder / "ran").exists())

    def test_a_program_that_cannot_start_is_an_error(self):
        script = self.folder / "script"
        script.write_text("#!/nonexistent\n")
        script.chmod(0o755)
        result = suite.reapcheck("run", *faults("*: fail"), "--", script)
        self.assertEqual((result.status, result.verdict), (2, "unreached"))

    def test_every_command_has_help_with_an_example(self):
        for command in ("run", "explore", "record", "compare", "serve", "list"):
            self.assertRegex(
                plain(command, "--help").stdout,
                rf"(?s)^Usage: reapcheck {command} .*Example.*\n.*reapcheck ",
            )
            self.assertRegex(plain(command, "--version").stdout, r"^reapcheck \d+\.\d+\.\d+\n$")
            self.assertIn(command, plain("help").stdout)

    def test_list_shows_what_can_be_named(self):
        self.assertRegex(plain("list", "calls").stdout, r"container.delete +DELETE .*\[force v")
        self.assertRegex(plain("list", "steps").stdout, r"(?m)^outage TIME")
        self.assertRegex(plain("list", "scenarios").stdout, r"(?m)^bootstrap/login-never +caido ")


class Choosing(Case):
    def test_a_folder_is_searched_in_order_past_its_worlds(self):
        self.write("b é/x y.json", world="../w.json")
        self.write("a.json")
        self.write("w.json", images=[])
        self.assertEqual(names(suite.reapcheck("run", self.folder, *LIFE)), ["a", "b é/x y"])

    def test_a_shipped_scenario_needs_no_path(self):
        for name in ("port-never", "bootstrap/port-never", "bootstrap/port-never.json"):
            self.assertEqual(names(suite.reapcheck("run", name)), ["bootstrap/port-never"])

    def test_a_class_leaves_out_what_a_program_cannot_meet(self):
        (self.folder / "bootstrap").mkdir()
        run = ["run", "bootstrap", "--", "true"]
        without = names(suite.reapcheck(*run, cwd=self.folder))
        self.assertIn("bootstrap/port-never", without)
        self.assertNotIn("bootstrap/login-never", without)
        self.assertIn("bootstrap/login-never", names(suite.reapcheck("run", "--caido", *run[1:])))

    def test_shards_split_the_runs_between_them(self):
        for name in "abc":
            self.write(f"{name}.json")
        shards = [
            suite.reapcheck("run", self.folder, "--repeat=2", f"--shard={k}/7", *LIFE)
            for k in range(1, 8)
        ]
        self.assertEqual(sum(map(names, shards), []), list("aabbcc"))
        self.assertEqual({shard.status for shard in shards}, {0})

    def test_strict_fails_on_one_unreached_run(self):
        self.write("a.json")
        self.write("b.json", faults=["volume.*: fail"])
        self.assertEqual(suite.reapcheck("run", self.folder, *LIFE).status, 0)
        self.assertEqual(suite.reapcheck("run", self.folder, "--strict", *LIFE).status, 3)


class Running(Case):
    def test_the_program_is_pointed_at_the_fake_alone(self):
        env = dict(os.environ, DOCKER_HOST="x", DOCKER_CONTEXT="x", DOCKER_TLS_VERIFY="1")
        code = "print(*sorted(k + v[:8] for k, v in os.environ.items() if 'DOCKER_' in k))"
        result = suite.reapcheck("run", *program(code), env=env)
        self.assertEqual(result.run["program"]["output"], "DOCKER_BUILDKIT0 DOCKER_HOSTunix:///\n")

    def test_the_replay_line_repeats_the_run(self):
        scenario = self.write("it's é.json", faults=["container.delete@1: fail 409 'a ''b'' $c'"])
        options = ["--allow", "volume:*", "--timeout", "50s", "--then", "true", "--best-effort"]
        first = suite.reapcheck("run", scenario, *faults("*: delay 1ms"), *options, *LIFE)
        line = first.run["replay"].replace(" run ", " run --json - ", 1)
        done = subprocess.run(["bash", "-c", line], capture_output=True, timeout=suite.DEADLINE)
        again = json.loads(done.stdout)["runs"][0]
        self.assertEqual(first.verdict, "leak")
        for key in ("verdict", "faults", "replay"):
            self.assertEqual(again[key], first.run[key])

    def test_runs_that_only_wait_make_room_for_more(self):
        code = f"""
            listener = socket.socket(socket.AF_UNIX)
            try:
                listener.bind({str(self.folder / "meeting")!r})
                listener.listen()
                guests = [listener.accept() for _ in range(11)]
            except OSError:
                while listener.connect_ex({str(self.folder / "meeting")!r}):
                    pass
                listener.recv(1)
            create(); delete()
        """
        one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
        result = suite.reapcheck("run", "--repeat", "12", *program(code), **one_core)
        self.assertEqual([run["verdict"] for run in result.runs], ["clean"] * 12)

    def test_runs_that_want_one_host_port_take_turns(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        code = f"start(port='{port}'); delete()"
        rule = faults("container.delete: delay 300ms")
        result = suite.reapcheck("run", "--repeat=3", "--jobs=3", *rule, *program(code))
        self.assertEqual([run["verdict"] for run in result.runs], ["clean"] * 3)


class Interrupts(Case):
    def start_two_runs(self, *args):
        """Returns reapcheck, and the program's connections to us once all its processes are up."""
        tmp = self.folder / "tmp"
        tmp.mkdir()
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        listener.settimeout(suite.DEADLINE)
        code = f"""
            start()
            supervisor = os.getppid()
            if os.fork() == 0:
                os.setsid()
            count_signals(signal.SIGINT, signal.SIGTERM)
            line = connect({listener.getsockname()[1]})
            line.sendall(b"%10d" % supervisor)
            line.recv(1)
        """
        command = [suite.REAPCHECK, "run", "--repeat=2", "--jobs=2", *args, *program(code)]
        process = subprocess.Popen(
            command,
            env=dict(os.environ, TMPDIR=str(tmp)),
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        lines = [listener.accept()[0] for _ in range(4)]
        for line in lines:
            line.settimeout(suite.DEADLINE)
            self.addCleanup(line.close)
        self.supervisors = {os.pidfd_open(int(line.recv(10))) for line in lines}
        self.assertEqual(len(list(tmp.iterdir())), 2)
        return process, lines

    def assert_nothing_is_left(self, lines):
        self.assertEqual([line.recv(1) for line in lines], [b""] * 4)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_ctrl_c_leaves_no_process_socket_or_folder(self):
        process, lines = self.start_two_runs("--json", self.folder / "r.json")
        for _ in range(3):
            os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.wait(suite.DEADLINE), -signal.SIGINT)
        self.assert_nothing_is_left(lines)
        self.assertTrue(json.loads((self.folder / "r.json").read_text())["interrupted"])

    def test_nor_does_sigkill(self):
        process, lines = self.start_two_runs()
        os.killpg(process.pid, signal.SIGKILL)
        process.wait(suite.DEADLINE)
        for supervisor in self.supervisors:
            self.assertTrue(select.select([supervisor], [], [], suite.DEADLINE)[0])
        self.assert_nothing_is_left(lines)

    def test_a_killed_supervisor_is_an_error_and_is_cleared_after(self):
        process, lines = self.start_two_runs()
        for supervisor in self.supervisors:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(supervisor, signal.SIGKILL)
        self.assertEqual(process.wait(suite.DEADLINE), 2)
        self.assert_nothing_is_left(lines)


if __name__ == "__main__":
    suite.main()
