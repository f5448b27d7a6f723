"""Signals and orphans, the same on the fake engine and on a real one."""

import os
import signal

import suite
from engine import unique
from processes import DEADLINE, sandman, started
from waiting import read_line, until


class OrphanCases:
    """Needs `engine` and `image`."""

    def containers(self):
        return {c["Id"] for c in self.engine.containers_of(self.image)}

    def start(self, *args):
        return started(self.engine.address, suite.SANDMAN, "run", "--image", self.image, *args)

    def test_a_signal_to_the_group_during_the_command_leaves_nothing(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            with self.subTest(number.name), self.start("sh", "-c", "echo up; sleep 600") as run:
                read_line(run.stdout, "up")
                self.assertEqual(len(self.containers()), 1)
                os.killpg(run.pid, number)
                self.assertEqual(run.wait(DEADLINE), -number)
                if number == signal.SIGKILL:
                    until(lambda: not self.containers(), "the guardian")
                self.assertEqual(self.containers(), set())

    def test_a_signal_to_the_group_during_the_start_leaves_nothing(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            with self.subTest(number.name), self.start() as run:
                read_line(run.stderr, "starting container")
                os.killpg(run.pid, number)
                self.assertEqual(run.wait(DEADLINE), -number)
                if number == signal.SIGKILL:
                    until(lambda: not self.containers(), "the guardian")
                self.assertEqual(self.containers(), set())

    def test_reap_removes_the_orphan_and_spares_the_living_and_strangers(self):
        address = self.engine.address
        create = f"/containers/create?name=sandman-{unique('stranger')}"
        stranger = self.engine.must("POST", create, {"Image": self.image})["Id"]
        self.addCleanup(self.engine.request, "DELETE", f"/containers/{stranger}?force=1&v=1")
        with self.start("--scan", "living") as living, self.start("--no-guardian") as doomed:
            alive = read_line(living.stdout).split()[0]
            orphan = read_line(doomed.stdout).split()[0]
            doomed.kill()
            doomed.wait(DEADLINE)

            listing = sandman(address, "ps").stdout
            self.assertRegex(listing, rf"{alive[:12]} +running +alive +{living.pid} +living\n")
            self.assertRegex(listing, rf"{orphan[:12]} +running +dead +{doomed.pid} +run-")
            self.assertNotIn(stranger[:12], listing)
            foreseen = sandman(address, "reap", "--dry-run").stdout
            self.assertRegex(foreseen, rf"\Awould remove {orphan[:12]} .*\n\Z")
            self.assertEqual(self.containers(), {stranger, alive, orphan})

            reaped = sandman(address, "reap")
            self.assertEqual(reaped.returncode, 0, reaped.stderr)
            self.assertIn(f"removed {orphan[:12]}", reaped.stdout)
            self.assertEqual(self.containers(), {stranger, alive})
            living.terminate()
            living.wait(DEADLINE)
