"""sandman reads and writes version 1 of its owner labels.

The labels name a host, a boot and a process, so the cases work them out here, as version 1 did.
"""

import os
import re
import socket
import subprocess
import unittest
from pathlib import Path

import suite
from samples import load
from serving import Server
from waiting import read_line

STORED = load("labels.json")
OWNER = "sandman.owner."


def host_digest():
    """FNV-1a of the machine's id and name, or "" where it has no id."""
    path = Path("/etc/machine-id")
    machine = path.read_text().strip() if path.exists() else ""
    if not re.fullmatch("[0-9a-f]+", machine):
        return ""
    digest = 0xCBF29CE484222325
    for byte in f"sandman {machine} {socket.gethostname()}".encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return f"{digest:016x}"


def owned_by(pid):
    times = Path("/proc/self/ns/time")
    time_namespace = times.stat().st_ino if times.exists() else 0
    return {
        "host": host_digest(),
        "boot": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "namespaces": f"pid:{os.stat('/proc/self/ns/pid').st_ino},time:{time_namespace}",
        "pid": str(pid),
        "start": Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19],
    }


def labels(**owner):
    return {**STORED, **{OWNER + key: value for key, value in owner.items()}}


class Labels(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(Server())
        self.environment = {**os.environ, "DOCKER_HOST": self.server.address}

    def sandman(self, command):
        argv = [suite.SANDMAN, command]
        return subprocess.check_output(argv, env=self.environment, timeout=suite.DEADLINE).decode()

    def assert_owner(self, state, labelled):
        body = {"Image": "sandbox", "Labels": labelled}
        made = self.server.must("POST", f"/containers/create?name={STORED[OWNER + 'of']}", body)
        row = [made["Id"][:12], "created", state, labelled[OWNER + "pid"], "nightly"]
        self.assertEqual([line.split() for line in self.sandman("ps").splitlines()[1:]], [row])
        self.sandman("reap")
        left = self.server.must("GET", "/containers/json?all=1")
        self.assertEqual(len(left), 0 if state == "dead" else 1)

    def test_an_owner_on_another_host_is_unknown(self):
        self.assert_owner("unknown", STORED)

    def test_an_owner_from_an_earlier_boot_is_dead_where_the_host_has_an_id(self):
        self.assert_owner("dead" if host_digest() else "unknown", labels(host=host_digest()))

    def test_a_running_owner_is_alive(self):
        self.assert_owner("alive", labels(**owned_by(os.getpid())))

    def test_an_owner_whose_process_id_was_reused_is_dead(self):
        self.assert_owner("dead", labels(**{**owned_by(os.getpid()), "start": "0"}))

    def test_a_new_sandbox_has_the_same_labels(self):
        argv = [suite.SANDMAN, "run", "-q", "--no-caido", "--no-guardian", "--scan", "nightly"]
        with subprocess.Popen(argv, env=self.environment, stdout=subprocess.PIPE, bufsize=0) as run:
            try:
                made = self.server.must("GET", f"/containers/{read_line(run.stdout)}/json")
                wanted = labels(**owned_by(run.pid), of=made["Name"][1:])
            finally:
                run.terminate()
        self.assertEqual({key: made["Config"]["Labels"].get(key) for key in wanted}, wanted)


if __name__ == "__main__":
    suite.main()
