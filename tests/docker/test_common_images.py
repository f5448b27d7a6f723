"""What the fake knows of common images with no world, and how a world overrides it."""

import re
import subprocess

import suite
from common import FakeCase
from waiting import until

WORLDS = sorted((suite.ROOT / "harness" / "scenario" / "images").glob("*.json"))
PUBLISH = {"PublishAllPorts": True}
POSTGRES_READY = "database system is ready to accept connections"
# An image, its volumes, and what Testcontainers waits for in its log.
KNOWN = [
    ("postgres:9.6", ["/var/lib/postgresql/data"], f"({POSTGRES_READY}.*){{2}}"),
    ("postgres:17-alpine", ["/var/lib/postgresql/data"], POSTGRES_READY),
    ("postgres:18", ["/var/lib/postgresql"], POSTGRES_READY),
    ("mirror.example/library/postgres", ["/var/lib/postgresql"], POSTGRES_READY),
    ("mysql:8", ["/var/lib/mysql"], "(: ready for conn.*){2}port: 3306  MySQL Community Server"),
    ("mariadb", ["/var/lib/mysql"], "(: ready for conn.*){2}port: 3306  mariadb.org binary"),
    ("redis:7", ["/data"], r"\* Ready to accept connections"),
    ("redis", [], r"\* Ready to accept connections"),
    ("valkey/valkey", [], r"\* Ready to accept connections"),
    ("memcached", [], "^$"),
    ("mongo:7", ["/data/configdb", "/data/db"], "Waiting for connections"),
    ("mongo:4.0", ["/data/configdb", "/data/db"], "waiting for connections"),
    ("rabbitmq:4-management", ["/var/lib/rabbitmq"], "Server startup complete"),
    ("nginx", [], "start worker processes"),
    ("httpd", [], "resuming normal operations"),
    ("registry:2", ["/var/lib/registry"], "listening on"),
    ("docker.elastic.co/elasticsearch/elasticsearch:8.1.0", [], '"message":"started '),
    ("testcontainers/ryuk:0.8.1", [], " Started!"),
    ("testcontainers/ryuk:0.14.0", [], "msg=Started"),
]


class CommonImages(FakeCase):
    common_images = True

    def mounts(self, name):
        return sorted(mount["Destination"] for mount in self.inspect(name)["Mounts"])

    def guesses(self):
        return self.verdict().get("assumed", [])

    def test_each_file_is_a_valid_world_and_is_listed(self):
        listed = subprocess.check_output([suite.REAPCHECK, "list", "images"], text=True)
        self.assertGreaterEqual(len(WORLDS), 20)
        for world in WORLDS:
            result = suite.reapcheck("run", "--world", world, "--", "true")
            self.assertEqual(result.status, 3, result.text)
            self.assertRegex(listed, rf"(?m)^(\S*/)?{world.stem} ")

    def test_servers_have_their_volumes_and_say_that_they_are_ready_with_no_guess(self):
        self.serve()
        for image, volumes, ready in KNOWN:
            with self.subTest(image):
                self.start("box", Image=image)
                self.assertEqual((self.state("box"), self.mounts("box")), ("running 0", volumes))
                self.assertRegex(self.logs("box"), re.compile(ready, re.DOTALL))
                self.must("POST", "/containers/box/stop?t=600")
                self.must("DELETE", f"/containers/box?v={bool(volumes)}")
        self.assertEqual((self.verdict()["verdict"], self.guesses()), ("clean", []))

    def test_only_the_server_prints_the_ready_line(self):
        self.serve()
        for ready, config in [
            (True, {"Cmd": ["postgres", "-c", "fsync=off"]}),
            (True, {"Cmd": ["-c", "fsync=off"]}),
            (False, {"Cmd": ["sleep", "600"]}),
            (False, {"Cmd": ["pg_dump"]}),
            (False, {"Cmd": ["postgres", "--version"]}),
            (False, {"Entrypoint": ["psql"], "Cmd": ["-c", "select 2"]}),
            (False, {"Image": "someone/postgres"}),
        ]:
            made = self.start("", **{"Image": "postgres:16", **config})
            self.assertEqual(POSTGRES_READY in self.logs(made), ready, config)

    def test_a_shell_or_interpreter_ends_with_no_input_and_is_deaf_with_a_terminal(self):
        self.serve()
        for image in ("alpine", "busybox", "debian", "ubuntu", "golang", "python", "node"):
            self.start(image, Image=image)
            until(lambda image=image: self.state(image) == "exited 0", "its exit")
            held = self.start("", Image=image, Tty=True, OpenStdin=True)
            self.must("POST", f"/containers/{held}/stop?t=0")
            self.assertEqual(self.state(held), "exited 137")
        self.start("hello", Image="hello-world")
        until(lambda: self.state("hello") == "exited 0", "its exit")
        self.assertIn("Hello from Docker!", self.logs("hello"))

    def test_probes_are_answered_and_other_commands_stay_guesses(self):
        self.serve()
        for image, line, answer in [
            ("postgres", "pg_isready -U me", "accepting connections"),
            ("postgres", "psql -U me -tAc 'SELECT 1'", "^1\n$"),
            ("mysql", "mysqladmin -uroot ping", "is alive"),
            ("mysql", "mysql -uroot -e 'select 1;'", "^1\n"),
            ("mariadb", "mariadb-admin ping", "is alive"),
            ("redis", "redis-cli -a secret PING", "^PONG\n$"),
            ("valkey/valkey", "valkey-cli ping", "^PONG\n$"),
            ("mongo", "mongosh --quiet --eval 'db.adminCommand(\"ping\")'", "ok: 1"),
            ("rabbitmq", "rabbitmq-diagnostics -q ping", "succeeded"),
        ]:
            code, out, _ = self.execute(self.start("", Image=image), "sh", "-c", line)
            self.assertEqual(code, 0)
            self.assertRegex(out, answer)
        self.assertEqual(self.guesses(), [])
        self.execute(self.start("", Image="postgres"), "psql", "-c", "select 1 from jobs")
        self.assertEqual(len(self.guesses()), 1)

    def test_ports_answer(self):
        self.serve()
        for image, command, port, question, answer in [
            ("redis", [], 6379, b"*1\r\n$4\r\nping\r\n", b"+PONG\r\n"),
            ("memcached", [], 11211, b"version\r\n", b"VERSION "),
            ("postgres", [], 5432, b"\0\0\0\x11\0\3\0\0user\0me\0\0", b"R\0\0\0\x08\0\0\0\0"),
            ("mysql", [], 3306, b"", b"\x49\0\0\0\x0a8.4"),
            ("rabbitmq", [], 5672, b"AMQP\0\0\x09\x01", b"\1\0\0"),
            ("nginx", [], 80, b"GET / HTTP/1.0\r\n\r\n", b"HTTP/1.1 200"),
            ("registry", [], 5000, b"GET /v2/ HTTP/1.0\r\n\r\n", b"HTTP/1.1 200"),
            (
                "quay.io/minio/minio",
                ["server", "/data"],
                9000,
                b"GET /minio/health/live HTTP/1.0\r\n\r\n",
                b"HTTP/1.1 200",
            ),
        ]:
            link = self.dial(self.start("", PUBLISH, Image=image, Cmd=command), port)
            link.sendall(question)
            with link.makefile("rb") as reply:
                self.assertEqual(reply.read(len(answer)), answer, image)
        self.assertEqual(self.guesses(), [])

    def test_a_world_wins_key_by_key(self):
        self.serve(
            {
                "images": [
                    {"name": "postgres", "volumes": ["/mine"]},
                    {"name": "redis", "stdout": "mine\n", "stop_signal": "SIGUSR1"},
                ],
                "execs": [{"argv": ["pg_isready"], "exit": 2}],
            }
        )
        self.start("db", Image="postgres:16")
        self.assertEqual(self.mounts("db"), ["/mine"])
        self.assertEqual(self.inspect("db")["Config"]["StopSignal"], "SIGINT")
        self.assertIn(POSTGRES_READY, self.logs("db"))
        self.assertEqual(self.execute("db", "pg_isready"), (2, "", ""))
        self.start("cache", Image="redis:7")
        self.assertEqual((self.mounts("cache"), self.logs("cache")), (["/data"], "mine\n"))
        self.assertEqual(self.inspect("cache")["Config"]["StopSignal"], "SIGUSR1")

    def test_a_wrong_stop_signal_is_refused(self):
        world = '{"format":1,"images":[{"name":"x","stop_signal":"SOON"}]}'
        result = suite.reapcheck("run", "--assume", world, "--", "true")
        self.assertEqual(result.status, 2)
        self.assertIn("'SOON' is no signal", result.text)

    def test_a_world_can_switch_them_off(self):
        self.serve({"common_images": False})
        self.start("db", Image="postgres:16")
        self.assertEqual((self.mounts("db"), self.logs("db")), ([], ""))

    def test_a_container_of_the_world_has_only_the_volumes_that_it_is_given(self):
        self.serve({"leftovers": {"containers": [{"name": "old", "image": "postgres:16"}]}})
        self.must("DELETE", "/containers/old?force=1")
        self.assertEqual(self.verdict()["verdict"], "clean")

    def test_an_image_made_from_one_keeps_what_is_known_until_it_has_its_own_entrypoint(self):
        self.serve()
        self.create("base", Image="postgres:16")
        self.must("POST", "/commit?container=base&repo=same", {})
        self.must("POST", "/commit?container=base&repo=other", {"Entrypoint": ["/migrate"]})
        self.assertIn(POSTGRES_READY, self.logs(self.start("", Image="same")))
        self.assertEqual(self.logs(self.start("", Image="other", Cmd=["-v"])), "")


if __name__ == "__main__":
    suite.main()
