"""The Docker CLI and Compose, through the relay to a real engine."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import clients
import suite
from copying import MIB, round_trip
from engine import unique
from real import OnRealEngine
from relayed import survivors


class Clients(OnRealEngine):
    def setUp(self):
        super().setUp()
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.through = self.relay()
        self.env = {**clients.environment(self.home), "DOCKER_HOST": self.through.address}

    def must(self, *argv, given=b"", status=0):
        done = subprocess.run(
            argv,
            input=given,
            capture_output=True,
            cwd=self.home,
            env=self.env,
            timeout=suite.DEADLINE,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr.decode(errors="replace"))
        return done

    def docker(self, *args, **options):
        return self.must(clients.DOCKER, *args, **options)

    def assert_clean(self):
        result = self.through.stop()
        self.assertEqual((result.status, result.verdict), (0, "clean"), result.text)
        self.assert_all_gone(result.run)
        return result.run

    def test_run_with_input(self):
        data = os.urandom(4 * MIB)
        script = "cat; echo over >&2; exit 7"
        done = self.docker(
            "run", "--rm", "-i", self.image, "sh", "-c", script, given=data, status=7
        )
        self.assertTrue(done.stdout == data, f"{len(done.stdout)} bytes came back")
        self.assertIn(b"over\n", done.stderr)
        self.assert_clean()

    def test_exec(self):
        box = self.name("containers")
        self.docker("run", "-d", "--name", box, self.image)
        done = self.docker("exec", "-i", box, "sh", "-c", "wc -c; exit 3", given=b"12345", status=3)
        self.assertEqual(done.stdout.strip(), b"5")
        self.assertEqual(self.docker("exec", "-t", box, "echo", "hi").stdout, b"hi\r\n")
        self.docker("rm", "-f", box)
        self.assert_clean()

    def test_cp(self):
        box = self.container(self.through)
        round_trip(clients.DOCKER, self.through.address, box, 48 * MIB, self.env)
        self.docker("rm", box)
        self.assert_clean()

    def test_build(self):
        tag = unique("built")
        self.addCleanup(self.engine.request, "DELETE", f"/images/{tag}")
        (self.home / "word").write_text("built\n")
        (self.home / "Dockerfile").write_text(f"FROM {self.image}\nCOPY word /\nRUN cp word copy\n")
        self.docker("build", "--force-rm", "--tag", tag, ".")
        self.assertEqual(self.docker("run", "--rm", tag, "cat", "/copy").stdout, b"built\n")
        self.assert_clean()

    def compose_up(self):
        project = unique("project")
        service = {"image": self.image, "volumes": ["data:/data"], "stop_grace_period": "0s"}
        services = {"one": service, "two": service}
        file = {"name": project, "services": services, "volumes": {"data": {}}}
        (self.home / "compose.yaml").write_text(json.dumps(file))
        self.must(clients.COMPOSE, "up", "--detach", "--wait")
        return project

    def test_compose_up_and_down(self):
        self.compose_up()
        self.must(clients.COMPOSE, "exec", "-T", "one", "sh", "-c", "echo shared >/data/file")
        done = self.must(clients.COMPOSE, "exec", "-T", "two", "cat", "/data/file")
        self.assertEqual(done.stdout, b"shared\n")
        self.must(clients.COMPOSE, "down", "--volumes")
        self.assertEqual(len(self.assert_clean()["resources"]), 4)

    def test_compose_with_no_down_leaks(self):
        project = self.compose_up()
        run = self.through.stop().run
        expected = [
            ("container", f"{project}-one-1"),
            ("container", f"{project}-two-1"),
            ("network", f"{project}_default"),
            ("volume", f"{project}_data"),
        ]
        self.assertEqual(survivors(run), expected)
        self.assert_all_gone(run)


if __name__ == "__main__":
    suite.need_engine()
    clients.need_clients()
    suite.main()
