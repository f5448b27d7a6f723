"""The sandman command against a fake engine that stays up."""

import os
import select
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite
from orphan_cases import OrphanCases
from processes import DEADLINE, sandman, started
from serving import Server
from waiting import read_line, until

NOWHERE = "unix:///nonexistent/docker.sock"
WORLD = {
    "images": [{"name": "absent", "missing": True}, {"name": "set-up", "entrypoint": ["/set-up"]}],
    "execs": [{"argv": ["sh", "-c", "*", "sandman-stop", "*"], "kills": "{{-1}}"}],
}


class Served(unittest.TestCase):
    image = "sandbox:1"

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start_engine(self, *rules):
        self.engine = self.enterContext(Server(world=WORLD, faults=rules))
        self.socket = str(self.engine.path)

    def run_sandman(self, *args, **options):
        return sandman(self.engine.address, *args, **options)

    def assert_nothing_left(self):
        self.assertEqual(self.engine.must("GET", "/containers/json?all=1"), [])


class Orphans(OrphanCases, Served):
    def setUp(self):
        super().setUp()
        self.start_engine()

    def test_the_guardian_acts_though_a_forked_child_lives_on(self):
        with started(self.engine.address, suite.TEST_BIN / "sandman-forker", self.image) as owner:
            read_line(owner.stdout, "forked")
            self.assertEqual(len(self.containers()), 3)
            owner.kill()
            until(lambda: not self.containers(), "the guardian")


class Run(Served):
    def test_streams_and_the_exit_status_are_passed_on(self):
        self.start_engine()
        done = self.run_sandman("run", "-q", "sh", "-c", "cat; echo err >&2; exit 7", input="in")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (7, "in", "err\n"))
        self.assert_nothing_left()

    def test_progress_goes_to_the_standard_error(self):
        self.start_engine()
        done = self.run_sandman("run", "-v", "--image", "absent", "--", "echo", "out")
        self.assertEqual((done.returncode, done.stdout), (0, "out\n"))
        self.assertRegex(done.stderr, r"(?s)pulling.* MB.*creating.*logging in.*ready.*DELETE")

    def test_options_reach_the_container(self):
        self.start_engine()
        options = f"""--source {self.folder}:a:ro --source {self.folder}:b --no-caido -e A=1
            --label team=red --memory 1.5g --cpus 2 --pids 50 --network bridge -w /tmp -u nobody
            --device /dev/net/tun --device /dev/fuse:r"""
        with started(self.engine.address, suite.SANDMAN, "run", *options.split()) as run:
            container = self.engine.must("GET", f"/containers/{read_line(run.stdout)}/json")
            run.terminate()
            run.wait(DEADLINE)
        host = container["HostConfig"]
        mounts = [(m["Target"], m.get("ReadOnly", False)) for m in host["Mounts"]]
        self.assertEqual(mounts, [("/workspace/a", True), ("/workspace/b", False)])
        self.assertEqual((host["Memory"], host["NanoCpus"], host["PidsLimit"]), (3 << 29, 2e9, 50))
        self.assertEqual([d["PathOnHost"] for d in host["Devices"]], ["/dev/net/tun", "/dev/fuse"])
        self.assertIn("A=1", container["Config"]["Env"])
        self.assertEqual(container["Config"]["Labels"]["team"], "red")
        done = self.run_sandman("run", *options.split(), "--scan", "s", "sh", "-c", "echo $A")
        self.assertEqual((done.returncode, done.stdout), (0, "1\n"), done.stderr)

    def test_the_wait_for_the_entrypoint_can_be_required_or_skipped(self):
        self.start_engine("container.top: fail 403")
        for how, status, warns in (("try", 0, True), ("require", 125, True), ("skip", 0, False)):
            done = self.run_sandman("run", "--image", "set-up", "--entrypoint-wait", how, "true")
            self.assertEqual((done.returncode, "HTTP 403" in done.stderr), (status, warns), how)
        self.assert_nothing_left()

    def test_a_time_out_gives_124(self):
        self.start_engine()
        done = self.run_sandman("run", "-q", "--timeout", "50ms", "sleep", "600")
        self.assertEqual(done.returncode, 124, done.stderr)
        self.assert_nothing_left()

    def test_a_failed_bring_up_gives_125(self):
        self.start_engine("container.start: fail 500 'no runtime'")
        done = self.run_sandman("run", "-q", "true")
        self.assertEqual(done.returncode, 125)
        self.assertIn("no runtime", done.stderr)
        self.assert_nothing_left()

    def test_a_pass_through_is_announced_even_when_quiet(self):
        self.start_engine("caido.create-project: fail 500")
        done = self.run_sandman("run", "-q", "--pass-through=proxy:3128", "echo", "out")
        self.assertEqual((done.returncode, done.stdout), (0, "out\n"), done.stderr)
        self.assertRegex(done.stderr, "pass-through proxy.*cannot create the project")
        self.assert_nothing_left()

    def test_deferred_it_needs_no_engine_until_there_is_input(self):
        (self.folder / "empty").touch()
        (self.folder / "full").write_text("in")
        for name, status in ((os.devnull, 0), ("empty", 0), ("full", 125)):
            with open(self.folder / name) as file:
                done = sandman(NOWHERE, "run", "--defer", "false", input=None, stdin=file)
            self.assertEqual(done.returncode, status, name)
        self.assertEqual(sandman(NOWHERE, "run", "--defer", "false").returncode, 0)

    def test_deferred_it_loses_none_of_the_input(self):
        self.start_engine()
        done = self.run_sandman("run", "--defer", "cat", input="in")
        self.assertEqual((done.returncode, done.stdout), (0, "in"), done.stderr)
        self.assert_nothing_left()

    def test_a_survivor_gives_125_and_is_named_and_left_to_the_guardian(self):
        self.start_engine("container.delete@1..6: fail 500")
        done = self.run_sandman("run", "-q", "true")
        self.assertEqual(done.returncode, 125)
        self.assertRegex(done.stderr, r"container [0-9a-f]{64} survived")
        until(lambda: not self.engine.must("GET", "/containers/json?all=1"), "the guardian")

    def test_a_reader_that_has_gone_or_a_full_disk_ends_it(self):
        self.start_engine()
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w") as closed, open("/dev/full", "w") as full:
            for output, status in ((closed, -signal.SIGPIPE), (full, 125)):
                done = self.run_sandman("run", "sh", "-c", "echo a; sleep 600", stdout=output)
                self.assertEqual(done.returncode, status, done.stderr)
                self.assert_nothing_left()
        self.assertIn("No space left", done.stderr)

    def test_a_reader_that_never_reads_does_not_hold_a_signal_up(self):
        self.start_engine("exec.start: stream flood")
        argv = [suite.SANDMAN, "run", "-q", "--no-caido", "sleep", "600"]
        with started(self.engine.address, *argv) as run:
            with open(f"/proc/self/fd/{run.stdout.fileno()}", "w") as pipe:
                until(lambda: not select.select([], [pipe], [], 0)[1], "a full pipe")
            run.terminate()
            self.assertEqual(run.wait(DEADLINE), -signal.SIGTERM)
        self.assert_nothing_left()

    def test_ps_and_reap_say_when_there_is_nothing(self):
        self.start_engine()
        self.assertEqual(self.run_sandman("ps").stdout, "no sandboxes\n")
        self.assertEqual(self.run_sandman("reap").stdout, "no orphans\n")


class Usage(unittest.TestCase):
    def test_each_command_has_help_with_an_example_and_a_version(self):
        for command in ([], ["run"], ["ps"], ["reap"]):
            self.assertIn("Example:\n  sandman ", sandman(NOWHERE, *command, "--help").stdout)
            self.assertRegex(sandman(NOWHERE, *command, "--version").stdout, r"^sandman \d+\.\d+")

    def test_bad_usage_gives_2_and_names_the_cause(self):
        for line, words in {
            "": "name a command",
            "walk": "'walk'",
            "run --bogus": "'--bogus'",
            "run -x": "'-x'",
            "run --image": "--image needs a value",
            "run --memory lots": "'lots' is no value for --memory",
            "run --timeout -1": "'-1' is no value for --timeout",
            "run --pids 1.5": "--pids",
            "run --entrypoint-wait long": "'long' is no value for --entrypoint-wait",
            "run --cpus 0": "--cpus",
            "run -w here": "absolute",
            "run --source /nonexistent": "source '/nonexistent': No such file",
            "run -e NAME": "NAME=VALUE",
            "run --device tun": "such as /dev/net/tun",
            "run --defer": "needs a COMMAND",
            "run --defer --source /nonexistent true": "No such file",
            "run -t": "--tty needs a COMMAND",
            "ps --dry-run": "'--dry-run'",
            "reap all": "'all'",
        }.items():
            with self.subTest(line):
                done = sandman(NOWHERE, *line.split())
                self.assertEqual(done.returncode, 2)
                self.assertIn(words, done.stderr)

    def test_an_engine_that_is_absent_or_unsupported_is_named(self):
        for address, words in ((NOWHERE, "docker.sock: No such file"), ("fd://", "not supported")):
            for command, status in (("run", 125), ("ps", 1)):
                done = sandman(address, command)
                self.assertEqual(done.returncode, status)
                self.assertIn(words, done.stderr)

    def test_the_guardian_is_not_for_people(self):
        guardian = suite.BUILD / "lib" / "sandman" / "sandman-guardian"
        done = subprocess.run([guardian], input=b"", capture_output=True, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"started by the sandman library", done.stderr)


if __name__ == "__main__":
    suite.main()
