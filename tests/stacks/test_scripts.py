"""The stacks of bash and Node, which come from reruns."""

import os
import sys

import suite
from marks import PROGRAMS, InFolder, check_marks, places

LIBRARY = """
exports.later = function later(make, name, done) {
    setTimeout(function soon() { make(name).then(() => done()); }, 1);
};
"""


MAKE = 'curl -s --unix-socket "$REAPCHECK_SOCKET" --json {} http://d/volumes/create'


class Scripts(InFolder):
    def leak(self, *program, **variables):
        run = suite.reapcheck("run", "--", *program, env={**os.environ, **variables}).run
        self.assertEqual(len(run["leaks"]), 1, run["program"]["output"])
        return run["leaks"][0]

    def test_each_form_of_bash_command_has_its_lines(self):
        run = suite.reapcheck("run", "--", "bash", "programs/forms.bash", cwd=PROGRAMS.parent).run
        check_marks(self, run, PROGRAMS / "forms.bash", PROGRAMS / "library.bash")

    def test_each_form_of_node_call_has_its_lines(self):
        library = self.write("node_modules/later/index.js", LIBRARY)
        run = suite.reapcheck("run", "--", "node", PROGRAMS / "forms.cjs", library).run
        check_marks(self, run, PROGRAMS / "forms.cjs")

    def test_calls_to_a_port_have_their_lines(self):
        # A checkpoint makes a leak of each connection that is held.
        run = suite.reapcheck("run", "--", "node", PROGRAMS / "ports.cjs").run
        lines = (PROGRAMS / "ports.cjs").read_text().splitlines()
        found = [
            (leak["made_by"]["call"], lines[leak["made_at"][0]["line"] - 1].partition("// ")[2])
            for leak in run["leaks"]
            if leak["made_by"]["call"].startswith(("port.", "caido."))
        ]
        self.assertEqual(sorted(found), [("caido.health", "fetch"), ("port.connect", "connect")])

    def test_the_users_bash_env_and_its_debug_trap_still_work(self):
        self.write("own.bash", f"make() {{\n    {MAKE}\n}}\ntrap 'seen=1' DEBUG\n")
        script = self.write("app.sh", '\n[ "$seen" ] && make\n')
        leak = self.leak("bash", script, BASH_ENV="$HERE/own.bash", HERE=str(self.folder))
        self.assertEqual(places(leak), [("own.bash", 2), ("app.sh", 2)])

    def test_the_users_node_options_still_work(self):
        own = self.write("own.cjs", f"global.line = '{MAKE}';")
        script = self.write("app.mjs", "import {execSync} from 'child_process';\nexecSync(line);")
        leak = self.leak("node", script, NODE_OPTIONS=f"--require {own}")
        self.assertEqual(places(leak), [("app.mjs", 2)])

    def test_node_follows_a_source_map(self):
        # Its one segment leads to the third line of the source.
        self.write(
            "app.map", '{"version": 3, "sources": ["app.ts"], "names": [], "mappings": "AAEA"}'
        )
        code = f"require('child_process').execSync('{MAKE}');\n//# sourceMappingURL=app.map"
        leak = self.leak("node", "--enable-source-maps", self.write("app.cjs", code))
        self.assertEqual(places(leak), [("app.ts", 3)])

    def test_another_shell_is_named_and_not_rerun(self):
        script = self.write("app.sh", f"echo >> {self.folder}/runs\n{MAKE}\n")
        result = suite.reapcheck("run", "--", "dash", script)
        (leak,) = result.run["leaks"]
        self.assertEqual((leak["made_at"], leak["made_at_unknown"]["process"]), ([], "dash"))
        self.assertIn("an unknown line of the process dash: only bash can tell", result.text)
        self.assertEqual((self.folder / "runs").read_text(), "\n")

    def test_the_nearest_script_has_the_line(self):
        inner = self.write("inner.sh", f"\n\n{MAKE}\n")
        outer = self.write("outer.py", f"import os\nos.system('bash {inner}')")
        self.assertEqual(places(self.leak(sys.executable, outer)), [("inner.sh", 3)])
        inner = self.write("inner.py", f"import os\nos.system('{MAKE}')")
        outer = self.write("outer.sh", f"{sys.executable} {inner}\ntrue\n")
        self.assertEqual(places(self.leak("bash", outer)), [("inner.py", 2)])


if __name__ == "__main__":
    suite.main()
