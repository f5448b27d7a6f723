"""Bytes through the relay. The test plays both ends of each call."""

import hashlib
import queue
import socket
import socketserver
import tempfile
import threading
import unittest
from pathlib import Path

import suite
from serving import Server
from waiting import until

MIB = 1 << 20
PIECE = bytes(range(256)) * 256
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def whole(body, status=b"200 OK"):
    return b"HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


def read_head(end):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := end.recv(1)):
        head += byte
    return head


def read(end, length=None):
    """So many bytes, or all up to the end."""
    with end.makefile("rb", buffering=0) as file:
        data = bytearray()
        while len(data) != length and (more := file.read(length - len(data) if length else MIB)):
            data += more
    return bytes(data)


def read_chunks(end):
    with end.makefile("rb") as file:
        data = bytearray()
        while size := int(file.readline(), 16):
            data += file.read(size + 2)[:-2]
        assert file.readline() == b"\r\n"
    return bytes(data)


def fill(end):
    """Sends until nothing has been taken for a while, and gives what was."""
    sent = bytearray()
    end.settimeout(0.2)
    try:
        while len(sent) < 64 * MIB:
            sent += PIECE[: end.send(PIECE)]
    except TimeoutError:
        pass
    end.settimeout(suite.DEADLINE)
    return bytes(sent)


def digest(data):
    return len(data), hashlib.sha256(data).hexdigest()


class OwnQuestions(socketserver.BaseRequestHandler):
    """Answers the relay's own requests, and hands the program's over to the test."""

    def handle(self):
        head = read_head(self.request)
        if head.startswith(b"GET /events?filters"):
            self.request.sendall(CHUNKED)
            self.request.recv(1)
        elif b"User-Agent: reapcheck/" not in head:
            self.server.calls.put((head, self.request.dup()))
        elif head.startswith((b"GET /version", b"GET /_ping")):
            self.request.sendall(whole(b'{"ApiVersion": "1.41"}'))
        else:
            self.request.sendall(whole(b"{}", b"404 Not Found"))


class Backend(socketserver.ThreadingUnixStreamServer):
    def shutdown_request(self, request):
        request.close()


class Wire(unittest.TestCase):
    def setUp(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "engine.sock")
        self.backend = self.enterContext(Backend(str(path), OwnQuestions))
        self.backend.calls = queue.Queue()
        threading.Thread(target=self.backend.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.backend.shutdown)
        self.relay = self.enterContext(Server("--engine", f"unix://{path}"))

    def call(self, line, *headers, body=b"", client=None):
        """Gives the client's end, the engine's end, and the head as the engine got it."""
        if not client:
            client = self.enterContext(socket.socket(socket.AF_UNIX))
            client.settimeout(suite.DEADLINE)
            client.connect(str(self.relay.path))
        client.sendall("\r\n".join([f"{line} HTTP/1.1", *headers, "", ""]).encode() + body)
        head, engine = self.backend.calls.get(timeout=suite.DEADLINE)
        engine.settimeout(suite.DEADLINE)
        return client, self.enterContext(engine), head

    def hijack(self, line="POST /containers/c/attach?stdin=1", protocol="tcp"):
        upgrade = ("Connection: Upgrade", f"Upgrade: {protocol}")
        client, engine, head = self.call(line, *upgrade)
        both = "\r\n".join(upgrade).encode()
        self.assertIn(both, head)
        engine.sendall(b"HTTP/1.1 101 UPGRADED\r\n%s\r\n\r\nfirst" % both)
        self.assertIn(f"Upgrade: {protocol}\r\n".encode(), read_head(client))
        self.assertEqual(read(client, 5), b"first")
        return client, engine

    def assert_no_error(self):
        self.assertNotIn("error", self.relay.stop().run)

    def test_a_request_and_its_reply_pass_unchanged_but_for_the_requests_framing(self):
        line = "POST /v1.41/containers/a%2Bb/exec?x=%20+y"
        headers = ("X-Registry-Auth: c2VjcmV0", "Transfer-Encoding: chunked")
        client, engine, head = self.call(line, *headers, body=b"1\r\n{\r\n1\r\n}\r\n0\r\n\r\n")
        self.assertEqual(
            head.decode().split("\r\n")[:-2],
            [f"{line} HTTP/1.1", "Host: docker", headers[0], "Content-Length: 2"],
        )
        self.assertEqual(read(engine, 2), b"{}")
        engine.sendall(
            b"HTTP/1.1 201 Created\r\nContent-Type: a/b\r\nX-One: 1\r\nX-One: 2\r\n"
            b"Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n{ }\r\n0\r\n\r\n"
        )
        self.assertEqual(
            read_head(client) + read(client, 13),
            b"HTTP/1.1 201 Created\r\nContent-Type: a/b\r\nX-One: 1\r\nX-One: 2\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n3\r\n{ }\r\n0\r\n\r\n",
        )
        _, engine, _ = self.call("HEAD /containers/c/archive?path=/", client=client)
        engine.sendall(b"HTTP/1.1 200 OK\r\nX-Docker-Container-Path-Stat: e30=\r\n\r\n")
        self.assertIn(b"X-Docker-Container-Path-Stat: e30=", read_head(client))
        self.assert_no_error()

    def test_an_upload_waits_for_the_engine(self):
        total = 8 * MIB
        client, engine, head = self.call(
            "PUT /containers/c/archive?path=/", f"Content-Length: {total}", "Expect: 100-continue"
        )
        self.assertIn(b"100 Continue", read_head(client))
        self.assertNotIn(b"Expect", head)
        sent = fill(client)
        self.assertLess(len(sent), 4 * MIB)
        rest = bytes(total - len(sent))
        threading.Thread(target=client.sendall, args=(rest,)).start()
        self.assertEqual(digest(read(engine, total)), digest(sent + rest))
        engine.sendall(whole(b""))
        self.assertIn(b"200 OK", read_head(client))

    def test_a_chunked_upload_and_its_reply_run_side_by_side(self):
        client, engine, _ = self.call("POST /build", "Transfer-Encoding: chunked")
        engine.sendall(CHUNKED)
        self.assertIn(b"chunked", read_head(client))
        client.sendall(b"3\r\none\r\n3\r\ntwo\r\n0\r\n\r\n")
        self.assertEqual(read_chunks(engine), b"onetwo")
        engine.sendall(b"4\r\ndone\r\n0\r\n\r\n")
        self.assertEqual(read_chunks(client), b"done")

    def test_an_upload_that_is_refused_early_gets_its_answer(self):
        client, engine, _ = self.call("PUT /containers/c/archive", f"Content-Length: {8 * MIB}")
        sent = fill(client)
        engine.sendall(whole(b"no", b"404 Not Found"))
        engine.close()
        client.sendall(bytes(8 * MIB - len(sent)))
        self.assertIn(b"404", read_head(client))
        self.assert_no_error()

    def test_an_upload_that_breaks_off_does_not_look_complete(self):
        client, engine, _ = self.call("POST /build", "Transfer-Encoding: chunked")
        client.sendall(b"3\r\none\r\n")
        client.close()
        self.assertEqual(read(engine), b"3\r\none\r\n")
        self.assert_no_error()

    def test_a_download_waits_for_the_client(self):
        total = 8 * MIB
        client, engine, _ = self.call("GET /containers/c/archive?path=/")
        engine.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % total)
        sent = fill(engine)
        self.assertLess(len(sent), 4 * MIB)
        rest = bytes(total - len(sent))
        threading.Thread(target=engine.sendall, args=(rest,)).start()
        read_head(client)
        self.assertEqual(digest(read_chunks(client)), digest(sent + rest))

    def test_json_past_the_limit_is_streamed(self):
        body = PIECE * 272
        client, engine, _ = self.call("GET /containers/json")
        threading.Thread(target=engine.sendall, args=(whole(body),)).start()
        read_head(client)
        self.assertEqual(digest(read_chunks(client)), digest(body))

    def test_a_stream_that_the_engine_breaks_off_does_not_look_complete(self):
        client, engine, _ = self.call("GET /containers/c/logs")
        engine.sendall(CHUNKED + b"3\r\none\r\n")
        engine.close()
        read_head(client)
        self.assertEqual(read(client), b"3\r\none\r\n")
        self.assertIn("went away", self.relay.stop().run["error"])

    def test_an_upgraded_connection_passes_both_ways_and_half_closes(self):
        for line, protocol in (("POST /exec/e/start", "tcp"), ("POST /session", "h2c")):
            with self.subTest(line):
                client, engine = self.hijack(line, protocol)
                client.sendall(PIECE)
                client.shutdown(socket.SHUT_WR)
                self.assertEqual(read(engine), PIECE)
                engine.sendall(b"last")
                engine.close()
                self.assertEqual(read(client), b"last")
        self.assert_no_error()

    def test_a_stream_with_no_upgrade_and_no_framing(self):
        client, engine, _ = self.call("POST /exec/e/start")
        engine.sendall(
            b"HTTP/1.1 200 OK\r\nContent-Type: application/vnd.docker.raw-stream\r\n\r\n"
        )
        self.assertNotIn(b"chunked", read_head(client))
        client.sendall(b"in")
        self.assertEqual(read(engine, 2), b"in")
        engine.sendall(b"out")
        engine.close()
        self.assertEqual(read(client), b"out")

    def test_input_still_arrives_when_the_client_leaves_with_both_ways_full(self):
        client, engine = self.hijack()
        sent = fill(client)
        self.assertLess(len(sent) + len(fill(engine)), 8 * MIB)
        client.close()
        engine.sendall(bytes(MIB))
        self.assertEqual(digest(read(engine, len(sent))), digest(sent))

    def test_a_change_is_not_hung_up_on_before_it_has_begun(self):
        client, engine, _ = self.call("POST /exec/e/start")
        client.close()
        until(lambda: self.relay.control("GET", "trace")["trace"][0].get("left"), "the hang-up")
        engine.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        self.assertEqual(read(engine), b"")

    def test_a_stream_step_applies(self):
        self.relay.rules("container.logs: stream cut")
        client, engine, _ = self.call("GET /containers/c/logs")
        engine.sendall(CHUNKED)
        read_head(client)
        self.assertIn(b"xxxx", read(client))
        self.assertEqual(read(engine), b"")

    def test_a_create_that_the_ledger_cannot_follow_is_an_error(self):
        client, engine, _ = self.call("POST /services/create")
        engine.sendall(whole(b'{"ID": "s"}', b"201 Created"))
        self.assertIn(b"201", read_head(client))
        self.assertIn("(POST /services/create) made something", self.relay.stop().run["error"])


if __name__ == "__main__":
    suite.main()
