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
            left = engine.containers_of(image)
        self.assertEqual(left, [])
        self.assertEqual(world["images"][0]["volumes"], ["/data"])
        self.assertEqual((world["execs"][0]["stdout"], world["execs"][0]["exit"]), ("{{3}}\n", 3))
        self.assertTrue(result.runs[1]["finding"]["engine"]["confirmed"], result.text)

    def test_a_replay_cannot_delete_a_bystander_by_the_start_of_its_name(self):
        engine, own = Engine(), unique("own")
        volume = engine.must("POST", "/volumes/create", {"Name": unique("volume")})["Name"]
        self.addCleanup(engine.request, "DELETE", f"/volumes/{volume}")
        code = f"""
        status = call("DELETE /volumes/{volume[:-1]}")[0]
        print(status, file=open({str(self.path)!r}, "a"))
        assert call("POST /volumes/create", {{"Name": {own!r}}})[0] == 201
        call("DELETE /volumes/{own}")
        """
        options = ("--depth", 1, "--kinds", "lost-replies", "--confirm", engine.address)
        result = suite.reapcheck("explore", *options, *program(code))
        self.assertEqual(result.status, 1, result.text)
        self.assertEqual("403" in self.path.read_text(), engine.is_podman(), result.text)
        engine.must("GET", f"/volumes/{volume}")


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
