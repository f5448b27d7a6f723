"""Ports that answer: a world's replies, turns and forwards, and the rules that act on them."""

import re
import socket
import socketserver
import threading

import suite
from case import Case, calls, faults, program

RUN = """
def run(host="127.0.0.1"):
    config = {"PortBindings": {"80/tcp": [{"HostIp": host}]}}
    assert create(Cmd=["sleep", "600"], ExposedPorts={"80/tcp": {}}, HostConfig=config) == 201
    assert call("POST /containers/box/start")[0] == 204
    return int(inspect()["NetworkSettings"]["Ports"]["80/tcp"][0]["HostPort"])
def ask(s, data, answer):
    s.sendall(data)
    got = b""
    while len(got) < len(answer):
        got += s.recv(len(answer) - len(got)) or b"<closed>"
    assert got == answer, got[:200]
def broken(s):
    try:
        return s.recv(1) == b""
    except ConnectionResetError:
        return True
def refused(port):
    try:
        return broken(connect(port))
    except ConnectionResetError:
        return True
"""

REPLY = b"HTTP/1.1 201 Odd\r\nx-odd:  a\r\nTransfer-Encoding: chunked\r\n\r\n1;x\r\na\r\n0\r\n\r\n"
UPGRADE = b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"


class Ports(Case):
    def play(self, entry, code, *args):
        world = self.write("world.json", ports=[{"port": 80, **entry}])
        code = f"{RUN}port = run()\n{code}\ndelete()"
        return self.judge("clean", code, "--world", world, *args)

    def refuses(self, entry, words, *args):
        world = self.write("world.json", ports=[{"port": 80, **entry}])
        result = suite.reapcheck("run", "--world", world, *args, "--", "true")
        self.assertEqual(result.status, 2, result.text)
        self.assertIn(words, result.text)


class Replies(Ports):
    def test_by_method_and_path_in_sequence(self):
        http = [
            {"path": "/up", "status": 503, "times": 2},
            {"method": "POST", "path": "/jobs/*", "status": 202, "body": {"hex": "00 ff"}},
            {"path": "/up", "json": {"ready": True}},
            {"path": "/moved", "status": 302, "headers": {"Location": "/up"}},
        ]
        code = """
assert [call("GET /up?x=1", port=port)[0] for _ in range(4)] == [503, 503, 200, 200]
assert call("GET /up", port=port)[1] == {"ready": True}
assert call("POST /jobs/7", {}, port=port) == (202, b"\\0\\xff")
assert b"Location: /up" in read_all(send("GET /moved", None, "Connection: close\\r\\n", port))
"""
        result = self.play({"http": http}, code)
        self.assertEqual(result.run["assumed"], [])
        job = calls(result, "port.request")[5]
        self.assertEqual((job["port"], job["path"], job["status"]), (80, "/jobs/7", 202))

    def test_a_folded_trace_keeps_paths_apart(self):
        code = "for path in 'aaaaaaaabaaaaaaaa': call('GET /' + path, port=port)"
        self.assertIn("box:80 GET /b", self.play({"http": 200}, code, "--verbose").text)

    def test_a_request_with_no_reply_is_a_guess_whose_world_answers_it(self):
        code = "assert call('GET /a*b', port=port)[0] == {}"
        (guess,) = self.play({"http": [{"path": "/up"}]}, code.format(404)).run["assumed"]
        self.assertIn("`GET /a*b` on port 80 of box", guess["about"])
        self.play(guess["world"]["ports"][0], code.format(200))

    def test_the_other_answer_of_a_silent_port_is_200(self):
        result = self.judge("clean", RUN + "connect(run()).close(); delete()")
        entry = result.run["assumed"][0]["world"]["ports"][0]
        self.play(entry, "assert call('PUT /any', {}, port=port) == (200, {})")

    def test_a_published_port_answers_at_the_gateway(self):
        code = """
port = run("")
gateway = call("GET /networks/bridge")[1]["IPAM"]["Config"][0]["Gateway"]
assert gateway != "127.0.0.1"
ask(connect(port, gateway), b"", b"hi")
delete()
"""
        world = self.write("world.json", ports=[{"port": 80, "greeting": "hi"}])
        self.judge("clean", RUN + code, "--world", world)

    def test_bad_entries_are_refused(self):
        for entry, words in (
            ({"http": 99}, "'http' must be from 200 to 599"),
            ({"http": 200, "greeting": ""}, "only one of"),
            ({"http": [{"headers": {"A": "b\r\nC: d"}}]}, "a string of one line"),
            ({"http": [{"headers": {"content-length": "1"}}]}, "writes 'Content-Length' itself"),
            ({"turns": [{"say": {"hex": "abc"}}]}, "pairs of digits"),
            ({"turns": [], "framing": "lines"}, "line"),
            ({"forward": 1}, "needs --allow-forward 1"),
        ):
            self.refuses(entry, words)
        self.refuses({"forward": 1}, "needs --allow-forward 1", "--allow-forward", "2")
        self.refuses({}, "port is a number", *faults("port.connect[port=http]: fail"))


class Turns(Ports):
    def test_redis_commands_split_and_pipelined(self):
        turns = [
            {"glob": "CLIENT SETINFO *", "say": "+OK\r\n"},
            {"prefix": "PING", "say": "-LOADING\r\n"},
            {"prefix": "PING", "say": "+PONG\r\n"},
        ]
        code = r"""
s = connect(port)
info = b"*3\r\n$6\r\nclient\r\n$7\r\nsetinfo\r\n$2\r\n\r\n\r\n"
ask(s, info * 2 + b"*1\r\n$4\r\nPI", b"+OK\r\n+OK\r\n")
ask(s, b"NG\r\nping\r\nPING\r\n", b"-LOADING\r\n+PONG\r\n+PONG\r\n")
s.sendall(b"*2\r\n$4\r\nAUTH\r\n$7\r\nhunter2\r\n")
assert broken(s)
"""
        (guess,) = self.play({"framing": "redis", "turns": turns}, code).run["assumed"]
        self.assertIn("`AUTH` on port 80", guess["about"])
        self.assertNotIn("hunter2", str(guess))

    def test_binary_turns_after_a_greeting(self):
        turns = [
            {"prefix": {"hex": "00 08"}, "say": "N"},
            {"glob": "*user me *", "say": {"hex": "5200"}, "close": True},
        ]
        code = r"""
s = connect(port)
ask(s, b"", b"\x0a\0")
ask(s, b"\0\x08abc", b"N")
ask(s, b"\0\x20user\0me\0\0", b"R\0")
assert broken(s)
s = connect(port)
ask(s, b"\x01\x02", b"\x0a\0")
assert broken(s)
"""
        result = self.play({"greeting": {"hex": "0a00"}, "turns": turns}, code)
        self.assertIn("`0102`", result.run["assumed"][0]["about"])

    def test_lines_are_answered_after_a_half_close(self):
        code = r"""
s = connect(port)
s.sendall(b"a\r\n" * 1000)
s.shutdown(socket.SHUT_WR)
assert read_all(s) == b"x" * 10000000
"""
        self.play({"framing": "line", "turns": [{"glob": "a", "say": "x" * 10000}]}, code)


class Rules(Ports):
    def test_connections_are_refused_by_port(self):
        code = "assert refused(port); ask(connect(port), b'', b'hi')"
        result = self.play({"greeting": "hi"}, code, *faults("port.connect[port=80]@1: fail"))
        outcomes = [call["outcome"] for call in calls(result, "port.connect")]
        self.assertEqual(outcomes, ["failed", "answered"])

    def test_a_connection_breaks_after_it_has_worked(self):
        code = "s = connect(port); ask(s, b'', b'hi'); call('GET /_ping'); assert broken(s)"
        self.play({"greeting": "hi"}, code, *faults("port.connect: apply, wait system.ping, drop"))

    def test_requests_are_chosen_by_method_and_path(self):
        code = """
lines = ["GET /run/1", "POST /up", "POST /run/1"]
assert [call(line, port=port)[0] for line in lines] == [200, 200, 503]
"""
        self.play({"http": 200}, code, *faults("port.*[method=post][path=/run/*]: fail 503"))

    def test_a_star_does_not_match_ports(self):
        code = "assert call('GET /', port=port)[0] == 200"
        result = self.play({"http": 200}, code, *faults("*: delay 1ms"))
        stepped = {entry["of"] for entry in result.run["trace"] if "of" in entry}
        at_ports = calls(result, "port.connect") + calls(result, "port.request")
        self.assertEqual([call["seq"] in stepped for call in at_ports], [False, False])


class Service(socketserver.StreamRequestHandler):
    """Answers HTTP requests oddly. Anything else it echoes, once its client has half-closed."""

    def handle(self):
        while (line := self.rfile.readline()).endswith(b"HTTP/1.1\r\n"):
            head = line
            while not head.endswith(b"\r\n\r\n"):
                head += self.rfile.readline()
            self.server.heard.append(head + self.rfile.read(4 if b"POST" in line else 0))
            self.wfile.write(UPGRADE if b"/ws" in line else REPLY)
            if b"/ws" in line:
                line = b""
                break
        self.wfile.write(line + self.rfile.read())


class Forwards(Ports):
    def forward(self, code, *args):
        server = self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Service)
        server.heard = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        port = server.server_address[1]
        code = f"REPLY, UPGRADE = {REPLY!r}, {UPGRADE!r}\n{code}"
        result = self.play({"forward": port}, code, "--allow-forward", port, *args)
        self.assertIn(f"--allow-forward {port}", result.run["replay"])
        return result

    def test_other_protocols_pass_untouched_with_a_half_close(self):
        code = r"""
for data in (b"\x16\x03\x01" + os.urandom(5000000), b"GET key\r\n", b"GE"):
    s = connect(port)
    s.sendall(data)
    s.shutdown(socket.SHUT_WR)
    assert read_all(s) == data
"""
        self.assertEqual(calls(self.forward(code), "port.request"), [])

    def test_http_is_named_and_untouched_up_to_an_upgrade(self):
        post = b"POST /a HTTP/1.1\r\ncontent-LENGTH:   4\r\n\r\nbody"
        code = rf"""
s = connect(port)
ask(s, {post!r} * 2, REPLY * 2)
ask(s, b"GET /ws HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n", UPGRADE)
s.sendall(b"GET /framed HTTP/1.1\r\n\r\n")
s.shutdown(socket.SHUT_WR)
assert read_all(s) == b"GET /framed HTTP/1.1\r\n\r\n"
"""
        seen = [
            (call["path"], call["status"]) for call in calls(self.forward(code), "port.request")
        ]
        self.assertEqual(seen, [("/a", 201), ("/a", 201), ("/ws", 101)])
        self.assertEqual(self.server.heard[:2], [post, post])

    def test_rules_act_on_forwarded_requests(self):
        code = r"""
s = connect(port)
s.sendall(b"POST /no HTTP/1.1\r\nContent-Length: 4\r\n\r\nbo")
assert read_reply(s)[0] == 503
ask(s, b"dyGET /late HTTP/1.1\r\n\r\n", REPLY)
s.sendall(b"GET /lost HTTP/1.1\r\n\r\n")
assert broken(s)
send("GET /never", port=port).close()
s = send("GET /dies", port=port)
assert broken(s)
"""
        rules = faults(
            "port.request[path=/no]: fail 503",
            "port.request[path=/late]: delay 10ms, apply, delay 10ms",
            "port.request[path=/lost]: apply, drop",
            "port.request[path=/never]: hang",
            "port.request[path=/dies]: container exit 1",
        )
        self.forward(code, *rules)
        self.assertEqual([head.split()[1] for head in self.server.heard], [b"/late", b"/lost"])

    def test_a_forward_to_nothing_is_in_the_trace(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            to = unused.getsockname()[1]
            result = self.play({"forward": to}, "assert refused(port)", "--allow-forward", to)
        self.assertIn(f"cannot reach port {to} at 127.0.0.1", str(result.run["trace"]))


class Search(Ports):
    def explore(self, polls):
        http = [{"path": "/up", "status": 503, "times": polls}, {"path": "/up"}, {}]
        world = self.write("world.json", ports=[{"port": 80, "http": http}])
        code = f"""{RUN}
try:
    port = run()
    assert any(call("GET /up", port=port)[0] == 200 for _ in range(100))
except BaseException:
    delete()
    raise
assert call("POST /jobs/" + os.urandom(8).hex() + "1", port=port)[0] == 200
delete()
"""
        args = ("--world", world, "--depth", "1", "--kinds", "errors", "--verbose")
        return suite.reapcheck("explore", *args, *program(code))

    def test_a_request_after_a_poll_is_found_and_a_longer_poll_adds_no_runs(self):
        short, long = (self.explore(polls) for polls in (5, 50))
        rule = "port.request[method=POST][path=/jobs/*][port=80]@1: fail 500"
        self.assertIn(rule, str(long.report))
        plans = [re.findall(r"(?m)^\w+ +port\.\S+: fail", each.text) for each in (short, long)]
        self.assertEqual([len(each) for each in plans], [10, 10])

    def test_a_poll_of_a_silent_port_gets_through_with_no_world(self):
        code = RUN + "port = run()\nassert call('GET /up', port=port)[0] == 200\ndelete()"
        result = suite.reapcheck("explore", "--depth", "1", "--kinds", "errors", *program(code))
        self.assertIn("port.request", result.report["search"]["calls"], result.text)


SANDBOX = """
def bootstrap():
    assert call("POST /sessions", {}, port=port)[0] == 201
try:
    port = run()
    assert any(call("GET /alive", port=port)[0] == 200 for _ in range(5))
    if FIXED:
        bootstrap()
except BaseException:
    delete()
    raise
if not FIXED:
    bootstrap()
delete()
"""


class FailedBootstrap(Case):
    """A sandbox that is removed if its service never comes up, but not if that fails later."""

    def test_a_scenario_tells_the_bug_from_its_fix(self):
        http = [{"path": "/alive"}, {"method": "POST", "path": "/sessions", "status": 201}]
        for steps in ("fail 500", "apply, drop", "container exit 1"):
            scenario = self.write(
                "service-fails.json",
                faults=[f"port.request[path=/sessions]: {steps}"],
                world={"ports": [{"port": 80, "http": http}]},
            )
            bug = self.judge("leak", f"FIXED = False{RUN}{SANDBOX}", scenario, exits=1)
            self.assertEqual(bug.kinds, {"container"})
            self.judge("clean", f"FIXED = True{RUN}{SANDBOX}", scenario, exits=1)


if __name__ == "__main__":
    suite.main()
