"""Limits at their edge, clients that misbehave, and machines that are short of something."""

import os
import resource
import shutil
import subprocess

import suite
from case import Case, program

LIFE = "create(); delete()"


def limited(which, value):
    return {"preexec_fn": lambda: resource.setrlimit(which, (value, value))}


class Limits(Case):
    def test_a_scenario_file_may_have_1_mib(self):
        path = self.folder / "s.json"
        path.write_text('{"format": 1}'.ljust(1 << 20))
        self.judge("clean", LIFE, path)
        path.write_text('{"format": 1}'.ljust((1 << 20) + 1))
        for args in ([path], ["--world", path], ["/dev/zero"]):
            result = suite.reapcheck("run", *args)
            self.assertEqual(result.status, 2)
            self.assertIn("larger than 1 MiB", result.text)

    def test_headers_may_have_64_kib_and_a_body_16_mib(self):
        code = r"""
            def status(data):
                with connect() as connection:
                    connection.sendall(data)
                    return read_reply(connection)[0]
            head = lambda size: b"GET /_ping HTTP/1.1\r\nA: ".ljust(size - 4, b"a") + b"\r\n\r\n"
            assert [status(head(65536)), status(head(65537))] == [200, 431]
            line = b"POST /containers/create?name=box HTTP/1.1\r\n" + JSON
            for size, expected in (((16 << 20) + 1, 413), (16 << 20, 201)):
                body = b'{"Image": "x"}'.ljust(size)
                assert status(line + b"Content-Length: %d\r\n\r\n" % size + body) == expected
                delete()
                chunks = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (size, body)
                assert status(line + chunks) == expected
                delete()
        """
        self.judge("clean", code)

    def test_the_last_1_mib_of_output_is_kept(self):
        for extra in (0, 1, 5_000_000):
            code = f"{LIFE}; sys.stdout.write('a' * {extra} + 'b' * (1 << 20))"
            ending = self.judge("clean", code).run["program"]
            self.assertEqual((ending["output"], ending["output_dropped"]), ("b" * (1 << 20), extra))


class Clients(Case):
    def test_garbage_gets_400_and_harms_nobody(self):
        code = r"""
            for garbage in (b"\x16\x03\x01\x02\x00" * 999, b"GET\r\n\r\n", b"GET / HTTP/9\r\n\r\n"):
                with connect() as connection:
                    connection.sendall(garbage)
                    assert read_all(connection).startswith(b"HTTP/1.1 400")
            start()
            with connect() as upload:
                upload.sendall(b"PUT /containers/box/archive?path=/ HTTP/1.1\r\n"
                               b"Transfer-Encoding: chunked\r\n\r\nnot a chunk\r\n")
                assert not read_all(upload).startswith(b"HTTP/1.1 200")
            with connect() as half:
                half.sendall(b"POST /containers/create HTTP/1.1\r\nContent-Length: 99\r\n\r\n{")
            delete()
            control("GET checkpoint")
        """
        self.judge("clean", code)

    def test_a_request_may_come_a_byte_at_a_time(self):
        code = r"""
            with connect() as slow:
                for byte in (b"POST /containers/create?name=box HTTP/1.1\r\nConnection: close\r\n"
                             + JSON + b"Expect: 100-continue\r\nContent-Length: 13\r\n\r\n"):
                    slow.sendall(bytes([byte]))
                    assert call("GET /_ping")[0] == 200
                assert read_head(slow)[0] == 100
                slow.sendall(b'{"Image":"x"}')
                assert read_all(slow).startswith(b"HTTP/1.1 201")
            delete()
        """
        self.judge("clean", code)

    def test_a_client_that_never_reads_is_held_back(self):
        code = r"""
            import select
            deaf = connect()
            deaf.setblocking(False)
            requests, sent = b"GET /version HTTP/1.1\r\n\r\n" * 100, 0
            has_room = lambda: call("GET /_ping") and select.select([], [deaf], [], 0)[1]
            while any(has_room() for _ in range(50)):
                sent += deaf.send(requests)
                assert sent < 2_000_000
            create(); delete()
        """
        self.judge("clean", code)


class Machines(Case):
    def test_an_awkward_tmpdir_works(self):
        for name in ("long" * 40, "with space é%20"):
            tmp = self.folder / name
            tmp.mkdir()
            result = suite.reapcheck("run", *program(LIFE), env=dict(os.environ, TMPDIR=str(tmp)))
            self.assertEqual(result.verdict, "clean")

    def test_a_missing_tmpdir_is_named(self):
        result = suite.reapcheck("run", "--", "true", env=dict(os.environ, TMPDIR="/nonexistent"))
        self.assertEqual(result.status, 2)
        self.assertIn("cannot make a temporary folder in /nonexistent", result.text)

    def test_the_runs_folder_goes_whatever_is_in_it(self):
        keep = self.write("keep/file.json")
        code = f"""
            os.chdir(os.environ["TMPDIR"])
            print(os.getcwd(), end="")
            os.makedirs("a/b")
            os.symlink({str(keep.parent)!r}, "a/link")
            os.chmod("a", 0o500)
            {LIFE}
        """
        folder = self.judge("clean", code).run["program"]["output"]
        self.assertFalse(os.path.exists(os.path.dirname(folder)))
        self.assertTrue(keep.exists())

    def test_a_full_disk_is_an_error_that_keeps_the_old_report(self):
        report = self.write("r.json")
        command = [suite.REAPCHECK, "run", "--json", report, *program(LIFE)]
        done = subprocess.run(command, capture_output=True, **suite.on_full_disk(self))
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"cannot write", done.stderr)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ['{"format": 1}'])

    def test_any_descriptor_limit_works_or_is_named(self):
        statuses = set()
        for limit in range(6, 26):
            command = ["run", "--repeat=2", "--", suite.TEST_BIN / "leaky-careful", "--caido"]
            result = suite.reapcheck(*command, **limited(resource.RLIMIT_NOFILE, limit))
            statuses.add(result.status)
            if result.status != 0:
                self.assertEqual(result.status, 2, result.text)
                self.assertIn("Too many open files", result.text)
        self.assertEqual(statuses, {0, 2})

    def test_it_needs_no_privileges(self):
        self.folder.chmod(0o777)
        for path in (suite.REAPCHECK, suite.TEST_BIN / "leaky-caido-client-open"):
            shutil.copy(path, self.folder)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        done = subprocess.run(
            ["./reapcheck", "run", "--", "./leaky-caido-client-open", "--caido"],
            cwd=self.folder,
            env={"GCOV_PREFIX": str(self.folder)},
            capture_output=True,
            **user,
        )
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn(b"1 socket survived", done.stdout)


if __name__ == "__main__":
    suite.main()
