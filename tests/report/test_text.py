"""Secrets stay out of every report, and text from outside stays text."""

import base64
import json
import tempfile
import unittest
from pathlib import Path
from urllib.parse import quote, unquote

import suite
from reports import Reports, script

MARKUP = "<b id='x'>\"&amp;]]></pre><!--"
CONTROLS = "\x1b[2J\x07\r\x9b\u202e\uffff"
TAGS = "html head meta title style body h1 p input label b main details summary span div i pre"


class Secrets(unittest.TestCase):
    def assert_hidden(self, reports, *secrets):
        for kind, text in [*reports.raw.items(), *reports.shown.items()]:
            self.assertIn("[redacted]", text, kind)
            for secret in secrets:
                self.assertNotIn(secret, unquote(text), kind)

    def test_environment_values_in_output_arguments_and_queries(self):
        # Split in two, because the script is itself in the report, as the program's argument.
        code = """
value = 'hun' 'ter2/"quoted" it\\'s'
create('web', Env=['PASSWORD=' + value, 'PIN=s3cr', 'DEBUG=true', 'PORT=8080'])
call('POST', '/containers/web/start')
call('POST', '/containers/web/exec', {'Cmd': ['true'], 'Env': ['KEY=sk-exec-0123456789']})
print(call('GET', '/containers/web/json'), value, 'pin s3cr, true 8080 s3crets', sep='\\n')
call('GET', '/containers/json?%68un' 'ter2/%22quoted%22%20it%27s')
"""
        reports = Reports(*script(code))
        self.assert_hidden(reports, "hunter2", "sk-exec-0123456789")
        self.assertIn("pin [redacted], true 8080 s3crets", reports.terminal)

    def test_registry_credentials_and_build_arguments(self):
        header = base64.urlsafe_b64encode(b'{"username":"me","password":"pull-pass"}').decode()
        code = f"""
create('web')
call('POST', '/images/create?fromImage=a&tag=b', headers='X-Registry-Auth: {header}\\r\\n')
call('POST', '/auth', dict(username='me', password='login-pass'))
call('GET', '/_ping', headers='Authorization: Bearer bearer-token\\r\\n')
call('POST', '/build?t=x&buildargs=%7B%22A%22:%22build' '-pass%22%7D')
print('pull-pass login-pass bearer-token')
"""
        secrets = [header, "pull-pass", "login-pass", "bearer-token", "build-pass"]
        self.assert_hidden(Reports(*script(code)), *secrets)

    def test_caidos_token(self):
        code = """
import urllib.request
create('box', ExposedPorts={'48080/tcp': {}}, HostConfig={'PortBindings': {'48080/tcp': [{}]}})
call('POST', '/containers/box/start')
ports = json.loads(call('GET', '/containers/box/json'))['NetworkSettings']['Ports']
login = json.dumps({'query': 'mutation { loginAsGuest { token { accessToken } } }'}).encode()
url = 'http://127.0.0.1:%s/graphql' % ports['48080/tcp'][0]['HostPort']
request = urllib.request.Request(url, login, {'Content-Type': 'application/json'})
reply = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))
token = reply['data']['loginAsGuest']['token']['accessToken']
print('token', token)
open(sys.argv[2], 'w').write(token)
"""
        with tempfile.NamedTemporaryFile("r") as kept:
            reports = Reports(*script(code), kept.name)
            token = kept.read()
        self.assertGreater(len(token), 8, reports.terminal)
        self.assert_hidden(reports, token)


class Text(unittest.TestCase):
    def assert_inert(self, reports):
        for kind in reports.shown:
            self.assertNotRegex(reports.raw[kind], "[\0-\t\x0b-\x1f\x7f-\x9f\u202e]", kind)
            self.assertNotIn("<b id", reports.raw[kind] if kind != "terminal" else "")
        self.assertLessEqual({element.tag for element in reports.page.iter()}, set(TAGS.split()))
        self.assertIsNone(reports.page.find(".//*[@id='x']"))

    def test_in_a_programs_output_and_arguments(self):
        code = f"create('web'); os.write(1, {(MARKUP + CONTROLS).encode()!r} + b'\\0\\xff!')"
        reports = Reports(*script(code), MARKUP + CONTROLS)
        self.assert_inert(reports)
        for kind, text in reports.shown.items():
            self.assertIn(f"| {MARKUP}\\x1b[2J\\x07\\x0d\\xc2\\x9b", text, kind)
        program = reports.result.run["program"]
        self.assertEqual(program["output"], MARKUP + CONTROLS + "\ufffd\ufffd!")
        self.assertEqual(program["argv"][-1], MARKUP + CONTROLS)

    def test_in_a_containers_name_a_path_and_a_query(self):
        name = "<b id='x'>&\x1b[2J"
        word = quote(name, safe="")
        code = f"""
create('web'); create('{word}'); call('DELETE', '/containers/{word}?{word}'); call('GET', '/{word}')
"""
        reports = Reports(*script(code))
        self.assert_inert(reports)
        for kind, text in reports.shown.items():
            self.assertGreaterEqual(text.count("<b id='x'>&\\x1b[2J"), 4, kind)
        self.assertEqual(reports.result.run["trace"][1]["target"], name)

    def test_in_a_scenarios_name_description_and_message(self):
        message = MARKUP.replace("'", "''")
        scenario = {
            "format": 1,
            "about": MARKUP + CONTROLS,
            "faults": [f"container.start: fail 500 '{message}'"],
        }
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "<b id='x'>\x1b.json")
            path.write_text(json.dumps(scenario))
            code = "create('web'); call('POST', '/containers/web/start')"
            reports = Reports(path, *script(code))
        self.assert_inert(reports)
        for kind, text in reports.shown.items():
            self.assertIn(f"About    {MARKUP}\\x1b", text, kind)
            self.assertIn(f"! fail 500 '{message}'", text, kind)
        self.assertIn("<b id='x'>\\x1b", reports.junit.find(".//testcase").get("name"))
        self.assertIn(("fault", f"fail 500 '{message}'"), reports.lanes()["Docker"])


if __name__ == "__main__":
    suite.main()
