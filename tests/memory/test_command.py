"""The command when memory runs out: it says so, clears up, and exits 2."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path

import suite
from serving import Server

BUILD = Path(os.environ["REAPCHECK_BUILD"])
FOR_GOOD = 1 << 40
LEAKY = ["--fault", "container.delete@1: fail 409", "--", suite.TEST_BIN / "leaky-swallowed-409"]


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (16000 << 10, resource.getrlimit(resource.RLIMIT_AS)[1]))


class Memory(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_failing(self, at, count, *args):
        environment = dict(
            os.environ,
            LD_PRELOAD=str(BUILD / "lib/libfailing-malloc.so"),
            FAIL_AT=str(at),
            FAIL_COUNT=str(count),
            TMPDIR=str(self.folder),
            DOCKER_HOST=f"unix://{self.folder}/none",
        )
        return subprocess.run(
            [suite.REAPCHECK, *args],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=suite.DEADLINE,
        )

    def sweep(self, count, step, *options):
        """Fails allocation after allocation, until the run has too few to be touched."""
        at = untouched = 0
        while untouched < 20:
            at += step
            done = self.run_failing(at, count, "run", *options, *LEAKY)
            self.assertEqual(list(self.folder.iterdir()), [], at)
            if done.returncode == 1:
                self.assertIn("1 container survived", done.stdout, at)
                untouched += 1
            else:
                self.assertEqual(done.returncode, 2, (at, done.stdout))
                self.assertIn("memory", done.stdout, at)
                untouched = 0
        self.assertGreater(at, 300)

    def test_one_failure_never_hides_a_leak(self):
        self.sweep(1, 1, "--no-stacks")

    def test_lasting_failure_never_hides_a_leak(self):
        self.sweep(FOR_GOOD, 7)

    def test_a_body_that_does_not_fit_ends_serve(self):
        body = {"Image": "x", "Labels": {"a": "b" * 15_000_000}}
        with Server("--socket", self.folder / "up") as upstream:
            for args in ([], ["--socket", self.folder / "s"], ["--engine", upstream.address]):
                environment = dict(os.environ, TMPDIR=str(self.folder))
                with Server(*args, preexec_fn=limit_memory, env=environment) as server:
                    with suppress(ConnectionError):
                        server.must("POST", "/containers/create", body)
                    result = server.wait()
                self.assertEqual(result.status, 2, result.text)
                self.assertIn("out of memory", result.text)
                self.assertEqual("left on the engine" in result.text, "--engine" in args)
                self.assertEqual(list(self.folder.iterdir()), [self.folder / "up"])

    def test_a_body_that_does_not_fit_ends_the_run_and_its_processes(self):
        code = rf"""if True:
            import os, signal, socket
            print(os.getpid(), file=open({str(self.folder / "pid")!r}, "w"), end="", flush=True)
            client = socket.socket(socket.AF_UNIX)
            client.connect(os.environ["REAPCHECK_SOCKET"])
            head = b"POST /containers/create HTTP/1.1\r\nContent-Length: 15000000\r\n\r\n"
            try:
                client.sendall(head + bytes(15000000))
            finally:
                signal.pause()
        """
        unlimited = ["sh", "-c", 'ulimit -Sv "$(ulimit -Hv)"; exec "$@"', "sh"]
        command = ["run", "--", *unlimited, sys.executable, "-c", code]
        environment = dict(os.environ, TMPDIR=str(self.folder))
        result = suite.reapcheck(*command, preexec_fn=limit_memory, env=environment)
        self.assertEqual(result.status, 2, result.text)
        self.assertIn("out of memory", result.text)
        self.assertEqual(list(self.folder.iterdir()), [self.folder / "pid"])
        self.assertFalse(Path("/proc", (self.folder / "pid").read_text()).exists())

    def test_every_cjson_function_that_allocates_is_checked(self):
        def names(*args):
            listing = subprocess.check_output(["nm", *args], text=True)
            return set(re.findall(r"cJSON_(\w+)", listing))

        archives = [BUILD / f"lib/libreapcheck_{part}.a" for part in ("core", "command")]
        used = names("-u", *archives, BUILD / "lib/libreapcheck.so")
        self.assertIn("CreateObject", used)
        # rc_json_set checks ReplaceItemInObjectCaseSensitive.
        harmless = r"(Is|Get|Has|Delete|Detach).*|Compare|free|PrintPreallocated|SetNumberHelper"
        harmless += r"|(Add|Insert)Item(To|In)Array|ReplaceItem(ViaPointer|InObjectCaseSensitive)"
        harmless += r"|Minify"
        unchecked = used - names("--defined-only", archives[0])
        self.assertEqual([name for name in unchecked if not re.fullmatch(harmless, name)], [])


if __name__ == "__main__":
    suite.main()
