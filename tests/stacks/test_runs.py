"""When `reapcheck run` runs a program again to find a line, and when it does not."""

import suite
from fake import served
from marks import InFolder, places

SCRIPT = """echo >> "$1/runs"
api() { curl -s --unix-socket "$REAPCHECK_SOCKET" "http://d$1" "${@:2}"; }
"""
MAKE = """api /volumes/create --json '{"Name": "NAME"}'\n"""


def make(name):
    return MAKE.replace("NAME", name)


class Reruns(InFolder):
    def run_script(self, text, *options):
        script = self.write("app.sh", SCRIPT + text)
        result = suite.reapcheck("run", *options, "--", "bash", script, self.folder)
        return result, len((self.folder / "runs").read_text())

    def test_one_rerun_serves_all_leaks_and_repeats_and_ends_at_the_last_call(self):
        text = make("one") + make("two") + 'echo >> "$1/ends"'
        result, runs = self.run_script(text, "--repeat", 3)
        self.assertEqual((runs, (self.folder / "ends").read_text()), (4, "\n" * 3))
        for run in result.runs:
            lines = {leak["name"]: places(leak)[-1][1] for leak in run["leaks"]}
            self.assertEqual(lines, {"one": 3, "two": 4})

    def test_a_run_that_passes_is_not_rerun(self):
        result, runs = self.run_script(make("one"), "--allow", "volume")
        self.assertEqual((result.verdict, runs), ("clean", 1))

    def test_a_hang_is_not_rerun(self):
        rule = "volume.create: apply, hang"
        result, runs = self.run_script(make("one"), "--fault", rule, "--timeout", "1s")
        self.assertEqual((result.verdict, runs), ("hang", 1))

    def test_no_stacks_reruns_nothing(self):
        result, runs = self.run_script(make("one"), "--no-stacks")
        self.assertEqual((result.verdict, runs), ("leak", 1))
        self.assertNotIn("made_at", result.run["leaks"][0])

    def test_a_call_that_does_not_come_again_keeps_its_verdict_and_says_so(self):
        result, runs = self.run_script('mkdir "$1/once" || exit 0\n' + make("one") + make("two"))
        self.assertEqual((result.verdict, runs), ("leak", 2))
        for leak in result.run["leaks"]:
            self.assertIn("did not come again", leak["made_at_unknown"]["reason"])

    def test_calls_that_change_places_are_told_apart_by_name(self):
        text = f"one() {{ {make('one')} }}\ntwo() {{ {make('two')} }}\n"
        result, _ = self.run_script(text + 'if mkdir "$1/once"; then one; two; else two; one; fi')
        functions = {leak["name"]: leak["made_at"][1]["function"] for leak in result.run["leaks"]}
        self.assertEqual(functions, {"one": "one", "two": "two"})

    def test_a_rerun_leaves_nothing_on_an_engine(self):
        with served() as engine:
            address = f"unix://{engine.path}"
            result, runs = self.run_script(make("one") + make("two"), "--engine", address)
            self.assertEqual([places(leak)[-1][1] for leak in result.run["leaks"]], [3, 4])
            self.assertEqual((runs, engine.must("GET", "/volumes")["Volumes"]), (2, []))


if __name__ == "__main__":
    suite.main()
