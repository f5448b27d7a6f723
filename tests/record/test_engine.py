"""A recording of real processes, and a finding that is confirmed on the real engine."""

import suite
from engine import Engine, unique
from recording import Case, program

CODE = """
port = run(name, 80, Image=image)
def ask():
    try:
        return call("GET /page", port=port)
    except OSError:
        return 0, b""
while (reply := ask())[0] == 0:
    pass
assert reply == (200, b"hello"), reply
config = {"Cmd": ["sh", "-c", "echo done >/tmp/out; echo $0; exit 3", token], "AttachStdout": True}
exec_id = call(f"POST /containers/{name}/exec", config)[1]["Id"]
stream = send(f"POST /exec/{exec_id}/start", {}, "Connection: Upgrade\\r\\nUpgrade: tcp\\r\\n")
assert read_head(stream)[0] == 101 and token.encode() in read_all(stream)
assert b"done" in call(f"GET /containers/{name}/archive?path=/tmp/out")[1]
delete(name=name)
"""


class Real(Case):
    def test_a_recorded_program_is_searched_on_the_fake_and_its_leak_confirmed(self):
        engine = Engine()
        changes = ['CMD ["httpd", "-f", "-h", "/www"]', "VOLUME /data"]
        with engine.image(files={"/www/page": b"hello"}, changes=changes) as image:
            code = f"image, name = {image!r}, {unique('box')!r}{CODE}"
            world = self.record(engine, code)
            options = ("--world", self.path, "--depth", 1, "--kinds", "errors")
            confirm = ("--max-runs", 4, "--confirm", engine.address)
            result = suite.reapcheck("explore", *options, *confirm, *program(code))
            left = [c for c in engine.must("GET", "/containers/json?all=1") if image in c["Image"]]
        self.assertEqual(left, [])
        self.assertEqual(world["images"][0]["volumes"], ["/data"])
        self.assertEqual((world["execs"][0]["stdout"], world["execs"][0]["exit"]), ("{{3}}\n", 3))
        self.assertTrue(result.runs[1]["finding"]["engine"]["confirmed"], result.text)


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
