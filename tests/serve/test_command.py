"""`reapcheck serve` as a process: its socket, its signals and its exit status."""

import json
import os
import signal
import socket
import stat
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import suite
from engine import Connection
from serving import Server

BOX = ("POST", "/containers/create?name=box", {"Image": "sandbox"})


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.path = self.folder / "a é.sock"

    def serve(self, *args, **options):
        return self.enterContext(Server("--socket", self.path, *args, **options))

    def refused(self, said, *args):
        result = suite.reapcheck("serve", *args)
        self.assertEqual((result.status, result.runs), (2, []), result.text)
        self.assertRegex(result.text, said)

    def test_each_signal_gives_the_verdict_and_removes_the_socket(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                server = self.serve()
                self.assertEqual(server.address, f"unix://{self.path}")
                server.must(*BOX)
                result = server.stop(number)
                self.assertEqual((result.status, result.verdict), (1, "leak"))
                self.assertRegex(result.text, r"(?is)leak.*container box")
                self.assertFalse(self.path.exists())

    def test_the_exit_status_follows_the_verdict(self):
        self.assertEqual(self.serve().stop().status, 3)
        server = self.serve()
        server.must(*BOX)
        server.must("DELETE", "/containers/box")
        result = server.stop()
        self.assertEqual((result.status, result.verdict), (0, "clean"))
        self.assertIn("process", result.run["unchecked"])

    def test_a_burst_of_signals_cuts_nothing_short(self):
        server = self.serve()
        server.must(*BOX)
        for number in (signal.SIGINT, signal.SIGTERM) * 20:
            server.process.send_signal(number)
        self.assertEqual((server.wait().status, server.wait().verdict), (1, "leak"))

    def test_a_signal_lands_what_is_parked_and_ends_every_wait(self):
        server = self.serve("--fault", "container.create: wait event:never")
        with (
            closing(server.send(*BOX)),
            closing(server.send("GET", "/_reapcheck/events/never?timeout=1h")) as waiting,
        ):
            server.parked("container.create")
            self.assertEqual(server.stop().verdict, "leak")
            self.assertRaises(ConnectionError, waiting.getresponse)

    def test_a_reader_that_has_gone_does_not_lose_the_status(self):
        server = self.serve()
        server.must(*BOX)
        server.process.stdout.close()
        server.process.stdout = Path(os.devnull).open("rb")
        self.assertEqual(server.stop().status, 1)
        self.assertFalse(self.path.exists())

    def test_the_socket_is_its_owners_alone_also_after_an_outage(self):
        server = self.serve("--fault", "system.ping: outage 1h", umask=0)
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o600)
        with closing(Connection(server.address)) as control:
            control.request("GET", "/_reapcheck/rules")
            control.getresponse().read()
            self.assertRaises(OSError, server.request, "GET", "/_ping")
            self.assertRaises(ConnectionRefusedError, server.request, "GET", "/_reapcheck/rules")
            control.request("POST", "/_reapcheck/reset")
            self.assertEqual(control.getresponse().status, 200)
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o600)
        server.must("GET", "/version")

    def test_with_no_path_it_makes_a_private_folder_and_removes_it(self):
        with Server(env={**os.environ, "TMPDIR": str(self.folder)}, umask=0) as server:
            self.assertEqual(stat.S_IMODE(server.path.parent.stat().st_mode), 0o700)
            self.assertEqual(server.path.parent.parent, self.folder)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_relative_path_is_printed_whole(self):
        with Server("--socket", "here.sock", cwd=self.folder) as server:
            self.assertEqual(server.path, self.folder / "here.sock")

    def test_a_stale_socket_is_taken_over(self):
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(self.path))
        self.serve().must("GET", "/_ping")

    def test_a_live_socket_is_left_to_its_server(self):
        first = self.serve()
        self.refused("another server is listening there", "--socket", self.path)
        first.must("GET", "/_ping")

    def test_a_socket_that_another_server_has_taken_since_is_not_removed(self):
        first = self.serve()
        self.path.unlink()
        second = self.serve()
        first.stop()
        second.must("GET", "/_ping")

    def test_paths_that_will_not_do(self):
        self.path.write_text("precious")
        self.refused("it exists, and is no socket", "--socket", self.path)
        self.assertEqual(self.path.read_text(), "precious")
        self.refused("is no socket", "--socket", self.folder)
        self.refused("No such file or directory", "--socket", self.folder / "absent" / "s")
        self.refused("107 bytes", "--socket", self.folder / ("x" * 120))
        self.refused("--socket", "--socket", "")

    def test_bad_usage_leaves_no_socket(self):
        for said, *args in (
            ('"cancel" needs a program', "--fault", "container.delete: cancel"),
            ('"kill" needs a program', "--fault", "container.delete: kill"),
            ("container.delete", "--fault", "container.delte: fail"),
            ("takes one scenario", "gives-up"),
            ("--keep needs --engine", "--keep"),
        ):
            with self.subTest(args):
                self.refused(said, "--socket", self.path, *args)
                self.assertFalse(self.path.exists())

    def test_a_scenario_brings_its_rules_and_its_world(self):
        scenario = self.folder / "scenario.json"
        world = {"bystanders": {"volumes": [{"name": "theirs"}]}}
        scenario.write_text(
            json.dumps({"format": 1, "about": "", "faults": ["system.ping: fail"], "world": world})
        )
        server = self.serve(scenario)
        self.assertEqual(server.request("GET", "/_ping")[0], 500)
        server.must("DELETE", "/volumes/theirs")
        self.assertEqual(server.verdict()["verdict"], "wrong")
        server.control("POST", "reset")
        server.must("GET", "/volumes/theirs")
        self.assertEqual(server.request("GET", "/_ping")[0], 500)
        self.assertEqual(server.stop().verdict, "clean")

    def test_a_report_on_stdout_has_it_alone(self):
        with subprocess.Popen(
            [suite.REAPCHECK, "serve", "--json", "-"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            self.assertRegex(process.stderr.readline(), b"^unix:///")
            process.terminate()
            self.assertEqual(json.load(process.stdout)["format"], 1)

    def test_the_manual_shows_the_example_that_is_tested(self):
        page = (suite.ROOT / "docs" / "control-api.md").read_text()
        for name in ("conftest.py", "test_teardown.py"):
            text = (Path(__file__).with_name("example") / name).read_text()
            self.assertTrue(f"```python\n{text}```" in page, f"{name} differs from the manual")


if __name__ == "__main__":
    suite.main()
