"""What sandman shares with Strix, and its terminal, on a real engine with an image like Strix's."""

import base64
import json
import os
import shutil
import signal
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

import suite
from engine import Engine
from processes import sandman
from registry import private_image
from sandbox_image import strix_like_image
from terminals import Terminal

# With this folder first on PATH, caido-cli lets a guest in, and then makes no project.
BROKEN_CAIDO = {
    "/broken/caido-cli": b"#!/bin/sh\nexec /opt/caido-cli -lk 0.0.0.0 48080 -e /broken/answer\n",
    "/broken/answer": b"""#!/bin/sh
while read -r line && [ ${#line} -gt 1 ]; do :; done
body='{"ready": true, "data": {"loginAsGuest": {"token": {"accessToken": "guest"}}}}'
printf 'HTTP/1.0 200 OK\\r\\nContent-Length: %s\\r\\n\\r\\n%s' ${#body} "$body"
cat >/dev/null
""",
}
BROKEN = ("-e", "PATH=/broken:/usr/local/bin:/bin")
# A web server inside the sandbox, at an address that NO_PROXY does not name.
SERVE = "echo served >/tmp/page; httpd -p 127.0.0.2:8000 -h /tmp"


class Features(unittest.TestCase):
    engine = Engine()

    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        ncat = shutil.which("ncat")
        files = {**BROKEN_CAIDO, "/opt/caido-cli": Path(ncat).read_bytes()}
        cls.image = stack.enter_context(strix_like_image(cls.engine, [ncat], files))

    def tearDown(self):
        self.assertEqual(self.engine.containers_of(self.image), [])

    def shell(self, script, *args, **options):
        line = ["run", "-q", "--image", self.image, *args, "sh", "-c", script]
        return sandman(self.engine.address, *line, **options)

    def assert_prints(self, done, text):
        self.assertEqual((done.returncode, done.stdout), (0, text), done.stderr)

    def test_with_no_caido_the_entrypoint_starts_none(self):
        script = "pidof caido-cli | wc -w; ls /etc/profile.d"
        self.assert_prints(self.shell(script), "1\nproxy.sh\n")
        self.assert_prints(self.shell(script, "--no-caido"), "0\n")

    def test_a_tunnel_needs_its_device(self):
        script = "tunctl -t vpn >/dev/null && ls /sys/class/net/vpn/tun_flags"
        options = ("--no-caido", "--user", "root")
        self.assertIn("/dev/net/tun", self.shell(script, *options).stderr)
        done = self.shell(script, *options, "--device", "/dev/net/tun")
        self.assert_prints(done, "/sys/class/net/vpn/tun_flags\n")

    def test_a_device_that_the_host_lacks_is_named(self):
        done = self.shell("true", "--device", "/dev/no-such-device")
        self.assertEqual(done.returncode, 125)
        self.assertIn("/dev/no-such-device", done.stderr)

    def test_a_pass_through_carries_traffic_where_a_broken_caido_would_end_the_run(self):
        script = (
            f"{SERVE}; curl -sS http://127.0.0.2:8000/page; curl -sSp http://127.0.0.2:8000/page"
        )
        self.assertEqual(self.shell(script, *BROKEN).returncode, 125)
        done = self.shell(script, *BROKEN, "--pass-through")
        self.assert_prints(done, "served\nserved\n")
        self.assertIn("has replaced Caido: cannot create the project", done.stderr)

    def test_a_pass_through_with_an_upstream_goes_only_there(self):
        upstream = "ncat -lkv 127.0.0.1 3128 -e /broken/answer >/tmp/log 2>&1 &"
        listens = "until grep -qs Listening /tmp/log; do sleep 0.05; done"
        script = f"{SERVE}; {upstream} {listens}; curl -sS http://127.0.0.2:8000/page"
        done = self.shell(script, *BROKEN, "--pass-through=127.0.0.1:3128")
        self.assertIn("loginAsGuest", done.stdout, done.stderr)
        self.assertIn("has replaced Caido", done.stderr)

    def test_a_deferred_sandbox_is_made_only_for_input(self):
        self.assert_prints(self.shell("echo ran; cat", "--defer"), "")
        self.assert_prints(self.shell("echo ran; cat", "--defer", input="in"), "ran\nin")

    def test_a_private_image_needs_its_password_from_the_file_or_a_helper(self):
        known = self.engine.must("GET", "/info")["RegistryConfig"]["IndexConfigs"]
        if self.engine.is_podman() and known.get("127.0.0.1", {}).get("Secure", True):
            self.skipTest(
                "Podman pulls over plain HTTP only if registries.conf says so of 127.0.0.1"
            )
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        password = "open:sesame?>"
        image = self.enterContext(private_image("ann", password))
        self.addCleanup(self.engine.request, "DELETE", f"/images/{image}")
        server, name = image.split("/")
        helper = folder / "docker-credential-test"
        helper.write_text(
            f"#!/bin/sh\necho '{json.dumps({'Username': 'ann', 'Secret': password})}'"
        )
        helper.chmod(0o755)

        def stored(pair):
            return {"auths": {server: {"auth": base64.b64encode(pair.encode()).decode()}}}

        for config, output in (
            ({}, ""),
            (stored("ann:wrong-sesame"), ""),
            (stored(f"ann:{password}"), name),
            ({"credHelpers": {server: "test"}}, name),
        ):
            with self.subTest(config):
                (folder / "config.json").write_text(json.dumps(config))
                env = {"DOCKER_CONFIG": str(folder), "PATH": f"{folder}:{os.defpath}"}
                line = ["run", "-v", "--no-caido", "--image", image, "cat", "/name"]
                done = sandman(self.engine.address, *line, env=env)
                self.assertEqual(done.stdout, output, done.stderr)
                self.assertEqual("cannot pull" in done.stderr, not output)
                self.assertNotIn("sesame", done.stderr)
                self.assertEqual(self.engine.containers_of(image), [])
                self.engine.request("DELETE", f"/images/{image}")

    def start_shell(self):
        line = ["--no-caido", "--image", self.image, "-e", "PS1=ready>", "sh"]
        terminal = self.enterContext(Terminal(self.engine.address, *line))
        terminal.expect("ready>")
        return terminal

    def test_a_shell_has_the_windows_size_its_history_and_ctrl_c(self):
        terminal = self.start_shell()
        terminal.type("stty size\r")
        terminal.expect("31 101\r\nready>")
        terminal.resize(40, 120)
        terminal.type("\x10")
        terminal.expect("stty size")
        terminal.type("\r")
        terminal.expect("40 120\r\nready>")
        terminal.type("sh -c 'echo $((6 * 7)); exec sleep 600'\r")
        terminal.expect("42\r\n")
        terminal.type("\x03")
        terminal.expect("ready>")
        terminal.type("exit 7\r")
        self.assertEqual((terminal.wait(), terminal.modes()), (7, terminal.original))

    def test_a_signal_ends_a_shell_and_restores_the_terminal(self):
        terminal = self.start_shell()
        terminal.process.terminate()
        self.assertEqual((terminal.wait(), terminal.modes()), (-signal.SIGTERM, terminal.original))

    def test_piped_input_ends_on_a_terminal_and_later_output_is_kept(self):
        done = self.shell("cat >/tmp/in; wc -c </tmp/in", "--no-caido", "--tty", input="part")
        self.assert_prints(done, "part4\n")


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
