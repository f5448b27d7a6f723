"""Private images: what the command sends to the engine, shows, and leaves running."""

import base64
import json
import os
import signal
import socketserver
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import suite
from processes import DEADLINE, sandman, started
from waiting import until

SECRET = 'hunter2:"?>~é'
HUB = "https://index.docker.io/v1/"
IMAGE = "reg.example:5000/team/tool:1"
SERVER = "reg.example:5000"
LOGIN = {"username": "ann", "password": SECRET}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


AUTH = {"auth": encoded(f"ann:{SECRET}")}
ANSWER = f"echo '{json.dumps({'Username': 'ann', 'Secret': SECRET})}'"


class Puller(BaseHTTPRequestHandler):
    """An engine with no image, which notes each pull's credentials and creates nothing."""

    def reply(self, status, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        if self.path == "/version":
            self.reply(200, {"ApiVersion": "1.44"})
        else:
            self.reply(*((404, {}) if "/images/" in self.path else (200, [])))

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        header = self.headers["X-Registry-Auth"]
        if "/images/create" not in self.path:
            return self.reply(400, {"message": f"pulled; header: {header}"})
        assert not set(header or "") & set("+/")
        self.server.pulls.append(header and json.loads(base64.urlsafe_b64decode(header)))
        return self.reply(*self.server.answer(header))

    def do_DELETE(self):
        self.reply(404, {})

    def log_message(self, *_):
        pass


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Credentials(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.address = f"unix://{self.folder}/engine"
        self.engine = self.enterContext(socketserver.UnixStreamServer(self.address[7:], Puller))
        self.engine.answer = lambda _: (200, {"status": "done"})
        threading.Thread(target=self.engine.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(self.engine.shutdown)
        self.env = {"DOCKER_CONFIG": str(self.folder), "PATH": f"{self.folder}:{os.defpath}"}

    def configure(self, config, **helpers):
        self.engine.pulls = []
        text = config if isinstance(config, str) else json.dumps(config)
        (self.folder / "config.json").write_text(text)
        for name, script in helpers.items():
            program = self.folder / f"docker-credential-{name}"
            program.write_text(f"#!/bin/sh\ncd {self.folder}\n{script}\n")
            program.chmod(0o755)

    def pull(self, config, image=IMAGE, options=None, **helpers):
        """The credentials of each pull. What the command printed is kept in `shown`."""
        self.configure(config, **helpers)
        line = ["run", "-v", "--no-guardian", "--image", image]
        done = sandman(self.address, *line, env=self.env, **(options or {}))
        self.shown = done.stdout + done.stderr
        self.assertEqual(done.returncode, 125, self.shown)
        for secret in ("hunter2", AUTH["auth"][:12], encoded('{"username')[:12]):
            self.assertNotIn(secret, self.shown)
        return self.engine.pulls

    def test_each_form_of_an_entry_is_sent_and_only_with_the_pull(self):
        for entry, sent in (
            (AUTH, LOGIN),
            ({"auth": AUTH["auth"].rstrip("=") + "\n"}, LOGIN),
            (LOGIN, LOGIN),
            ({"auth": "YTo=", "identitytoken": SECRET}, {"username": "a", "identitytoken": SECRET}),
            ({"registrytoken": SECRET}, {"registrytoken": SECRET}),
            ({"username": "ann", "password": "x" * 9000}, {**LOGIN, "password": "x" * 9000}),
        ):
            with self.subTest(entry):
                pulls = self.pull({"auths": {SERVER: entry}})
                self.assertEqual(pulls, [{**sent, "serveraddress": SERVER}])
                self.assertIn("pulled; header: None", self.shown)

    def test_credentials_go_only_to_their_own_registry(self):
        for image, key, server in (
            ("tool", HUB, HUB),
            ("tool.x:1", HUB, HUB),
            ("team/tool", "docker.io", HUB),
            ("docker.io/team/tool", HUB, HUB),
            ("index.docker.io/team/tool", HUB, HUB),
            ("localhost/tool", "localhost", "localhost"),
            (IMAGE, f"https://{SERVER}/v2/", SERVER),
            (IMAGE, HUB, None),
            (IMAGE, "reg.example", None),
            (IMAGE, f"{SERVER}0", None),
            ("reg/tool", "reg", None),
            ("docker.io.example/tool", HUB, None),
        ):
            with self.subTest(image=image, key=key):
                pulls = self.pull({"auths": {key: AUTH}}, image)
                self.assertEqual(pulls, [server and {**LOGIN, "serveraddress": server}])

    def test_a_registrys_own_helper_comes_first_then_the_store_then_the_file(self):
        def says(user):
            answer = json.dumps({"Username": user, "Secret": SECRET})
            return f"""[ "$* $(cat)" = "get {SERVER}" ] && echo '{answer}'"""

        helpers = {
            "own": says("own"),
            "store": says("store"),
            "empty": "echo credentials not found in native keychain; exit 1",
        }
        for more, user in (
            ({"credsStore": "store", "credHelpers": {SERVER: "own"}}, "own"),
            ({"credsStore": "store", "credHelpers": {"other.example": "own"}}, "store"),
            ({"credsStore": "store", "credHelpers": {SERVER: ""}}, "ann"),
            ({"credsStore": "empty"}, "ann"),
        ):
            with self.subTest(more):
                pulls = self.pull({"auths": {SERVER: AUTH}, **more}, **helpers)
                self.assertEqual([pull["username"] for pull in pulls], [user])
                self.assertNotIn("docker-credential", self.shown)

    def test_a_helper_may_give_a_token(self):
        pulls = self.pull({"credsStore": "h"}, h=ANSWER.replace("ann", "<token>"))
        self.assertEqual(pulls, [{"identitytoken": SECRET, "serveraddress": SERVER}])

    def test_a_helper_works_in_a_program_that_ignores_its_children(self):
        options = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
        pulls = self.pull({"credsStore": "h"}, options=options, h=ANSWER)
        self.assertEqual(pulls, [{**LOGIN, "serveraddress": SERVER}])

    def test_a_source_that_cannot_be_used_is_named_and_the_pull_goes_on_without(self):
        self.engine.answer = lambda _: (500, {"message": "who are you"})
        store = {"credsStore": "h"}
        for config, script, words in (
            ('{"auths": "hunter2', "", "config.json: cannot be read as JSON"),
            ({"auths": {SERVER: {"auth": "hunter2!"}}}, "", "not USER:PASSWORD in base64"),
            ({"auths": {SERVER: {"auth": encoded("hunter2")}}}, "", "not USER:PASSWORD in base64"),
            ({"auths": {SERVER: {"password": "x" * 200000}}}, "", "too long"),
            ({"credsStore": "absent"}, "", "docker-credential-absent: No such file"),
            ({"credsStore": "../h"}, "", "'../h' is not a credential helper's name"),
            (store, "echo hunter2; echo hunter2 >&2; exit 3", "exited with 3"),
            (store, "kill $$", "died of signal 15"),
            (store, "echo hunter2", "is not JSON"),
            (store, "yes hunter2", "wrote too much"),
        ):
            with self.subTest(words):
                self.assertEqual(self.pull(config, h=script), [None])
                self.assertRegex(self.shown, f"{words}.*, and cannot pull .*who are you")

    def test_refused_credentials_do_not_keep_a_public_image_away(self):
        self.engine.answer = lambda header: (500, {"message": "denied"}) if header else (200, {})
        self.assertEqual([bool(p) for p in self.pull({"auths": {SERVER: AUTH}})], [True, False])
        self.assertRegex(self.shown, "(?s)pulled without credentials: .*denied.*pulled; header")

    def test_an_engine_that_repeats_a_secret_is_not_quoted(self):
        for answer in (
            lambda _: (500, {"message": f"bad password {SECRET}"}),
            lambda _: (500, {"message": "x" * 395 + SECRET}),
            lambda _: (401, f"Basic {AUTH['auth']}"),
            lambda header: (400, {"message": header}),
            lambda _: (200, {"error": SECRET}),
            lambda _: (200, {"status": SECRET, "id": SECRET}),
        ):
            self.engine.answer = lambda header, answer=answer: (
                answer(header) if header else (500, {})
            )
            self.pull({"auths": {SERVER: AUTH}})
            self.assertIn("withheld", self.shown)

    def assert_helper_gone(self):
        for pid in (self.folder / "pids").read_text().split():
            until(lambda pid=pid: not is_running(pid), "the helper's end")

    def test_a_child_that_holds_the_helpers_output_is_not_waited_for_or_left(self):
        pulls = self.pull({"credsStore": "h"}, h=f"sleep 600 & echo $! >pids; {ANSWER}")
        self.assertEqual(pulls, [{**LOGIN, "serveraddress": SERVER}])
        self.assert_helper_gone()

    def test_a_helper_that_hangs_does_not_outlive_a_signal_or_a_kill(self):
        script = "trap '' INT TERM HUP; sleep 600 & echo $$ $! >new; mv new pids; wait"
        self.configure({"credsStore": "h"}, h=script)
        for number in (signal.SIGINT, signal.SIGKILL):
            with started(self.address, suite.SANDMAN, "run", env=self.env) as run:
                until((self.folder / "pids").exists, "the helper")
                os.killpg(run.pid, number)
                self.assertEqual(run.wait(DEADLINE), -number)
            self.assert_helper_gone()
            (self.folder / "pids").unlink()
        self.assertEqual(self.engine.pulls, [])


if __name__ == "__main__":
    suite.main()
