"""How sandman reaches the engine, with the system's libcurl and with a pinned one."""

import os
import select
import signal
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress

import clients
import suite
from processes import DEADLINE, sandman, started
from test_command import Served
from waiting import read_line


def carry(client, path, context):
    """Joins a TCP client to a Unix socket, and passes a half-close on."""
    with suppress(OSError), ExitStack() as stack:
        stack.enter_context(client)
        if context:
            client = stack.enter_context(context.wrap_socket(client, server_side=True))
        engine = stack.enter_context(socket.socket(socket.AF_UNIX))
        engine.connect(path)
        sources = [client, engine]
        while True:
            source = select.select(sources, [], [], DEADLINE)[0][0]
            if data := source.recv(1 << 16):
                (engine if source is client else client).sendall(data)
            elif source is client:
                engine.shutdown(socket.SHUT_WR)
                sources.remove(client)
            else:
                if context:
                    client.unwrap()
                return


@contextmanager
def tcp_front(path, context=None):
    def accept():
        with suppress(OSError):
            while True:
                arguments = (listener.accept()[0], path, context)
                threading.Thread(target=carry, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"


class Transports(Served):
    variables = {}  # noqa: RUF012

    def run_at(self, address, *args, env=None, **options):
        return sandman(address, "run", *args, env={**self.variables, **(env or {})}, **options)

    def certificates(self, name):
        """One self-signed certificate serves as authority, server and client."""
        folder = self.folder / name
        folder.mkdir()
        request = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1
            -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"""
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
        (folder / "ca.pem").symlink_to("cert.pem")
        return folder

    def test_a_create_whose_reply_is_lost_is_rolled_back(self):
        self.start_engine("container.create: apply, drop")
        done = self.run_at(self.engine.address, "--no-guardian", "true")
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assert_nothing_left()
        self.assertNotIn("cannot connect", done.stderr)

    def test_a_create_that_could_not_connect_needs_no_delete(self):
        self.start_engine("image.inspect: wait system.ping")
        link = self.folder / "docker.sock"
        link.symlink_to(self.socket)
        argv = [suite.SANDMAN, "run", "-v", "--no-guardian", "true"]
        with started(f"unix://{link}", *argv, env=self.variables) as run:
            self.engine.parked("image.inspect")
            link.unlink()
            self.engine.must("GET", "/_ping")
            said = run.communicate(timeout=DEADLINE)[1].decode()
        self.assertRegex(said, "cannot create the container: cannot connect to .*No such file")
        self.assertNotIn("DELETE", said)

    def test_tcp(self):
        self.start_engine()
        with tcp_front(self.socket) as address:
            done = self.run_at(address, "cat", input="in", env={"http_proxy": "127.0.0.1:0"})
        self.assertEqual((done.returncode, done.stdout), (0, "in"), done.stderr)
        self.assert_nothing_left()

    def test_tls_checks_both_sides_and_ends_the_input_in_its_own_way(self):
        self.start_engine()
        ours, theirs = self.certificates("ours"), self.certificates("theirs")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(ours / "cert.pem", ours / "key.pem")
        context.load_verify_locations(ours / "ca.pem")
        context.verify_mode = ssl.CERT_REQUIRED

        def run(folder, text):
            command = ["sh", "-c", "cat; echo out"]
            variables = {"DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": str(folder)}
            with tcp_front(self.socket, context) as address:
                return self.run_at(address, "-q", *command, env=variables, input=text)

        # OpenSSL 3 takes a half-close without close_notify for a fault.
        context.options &= ~getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
        for text in ("", "in\n"):
            good = run(ours, text)
            self.assertEqual((good.returncode, good.stdout), (0, f"{text}out\n"), good.stderr)
        bad = run(theirs, "")
        self.assertEqual(bad.returncode, 125)
        self.assertIn("certificate", bad.stderr)
        self.assert_nothing_left()


class LookUps(Served):
    variables = {}  # noqa: RUF012

    def preload(self):
        return {"LD_PRELOAD": str(suite.TEST_BIN / "stalled-lookup.so"), **self.variables}

    def test_an_engine_is_found_by_its_name_or_that_is_said(self):
        self.start_engine()
        with tcp_front(self.socket) as address:
            found, unknown = (
                sandman(address.replace("127.0.0.1", name), "run", "true", env=self.preload())
                for name in ("engine.test", "unknown.test")
            )
        self.assertEqual((found.returncode, unknown.returncode), (0, 125), found.stderr)
        self.assertIn("cannot look unknown.test up", unknown.stderr)

    def test_a_stalled_look_up_does_not_hold_a_cancel(self):
        self.start_engine()
        argv = [suite.SANDMAN, "run", "-q", "--no-guardian", "--no-caido", "true"]
        with tcp_front(self.socket) as address:
            address = address.replace("127.0.0.1", "engine.test")
            for number, request in enumerate(["version", "list", "image", "create", "start"], 1):
                with (
                    self.subTest(request),
                    started(address, *argv, env={"STALL_AT": str(number), **self.preload()}) as run,
                ):
                    read_line(run.stderr, "stalled")
                    run.terminate()
                    self.assertEqual(run.wait(DEADLINE), -signal.SIGTERM)
                    self.assert_nothing_left()


class OnLibcurl87(Transports, LookUps):
    """This release counts a request's size as 0 when the reply is lost."""

    @classmethod
    def setUpClass(cls):
        cls.variables = {"LD_LIBRARY_PATH": str(clients.LIBCURL_8_7.parent)}
        env = {**os.environ, **cls.variables}
        loaded = subprocess.check_output(["ldd", suite.SANDMAN], env=env, text=True)
        assert str(clients.LIBCURL_8_7) in loaded, loaded


if __name__ == "__main__":
    if "OnLibcurl87" in sys.argv:
        clients.need_clients()
    suite.main()
