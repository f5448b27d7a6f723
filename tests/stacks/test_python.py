"""The stacks of Python programs."""

import os
import shutil
import sys

import suite
from marks import PROGRAMS, InFolder, check_marks, places

PYTHON = os.environ.get("REAPCHECK_TEST_PYTHON", sys.executable)

CREATE = "from volumes import make\n"


class Python(InFolder):
    def run_with(self, *args, path=PROGRAMS, **options):
        variables = {**os.environ, "PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1"}
        return suite.reapcheck("run", *args, env=variables, **options)

    def test_each_form_of_call_has_its_lines(self):
        run = suite.reapcheck("run", "--", PYTHON, "-B", PROGRAMS / "forms.py").run
        check_marks(self, run, PROGRAMS / "forms.py", PROGRAMS / "volumes.py")

    def test_a_frame_is_named_alike_in_any_checkout_and_from_any_folder(self):
        for top, cwd, file in ("one", "one", "src/app.py"), ("two/b", "two/b/src", "app.py"):
            self.write(f"{top}/pyproject.toml", "")
            self.write(f"{top}/src/app.py", "import box\nbox.fill()  # mine\n")
            library = self.write(
                f"{top}/lib/site-packages/box/__init__.py", CREATE + "def fill(): make('it')"
            )
            path = f"{PROGRAMS}:{library.parents[1]}"
            result = self.run_with("--", PYTHON, file, path=path, cwd=self.folder / cwd)
            *_, installed, own = result.run["leaks"][0]["made_at"]
            self.assertEqual((installed["module"], installed["library"]), ("box/__init__.py", True))
            expected = {"file": file, "line": 2, "function": "<module>", "module": "src/app.py"}
            self.assertEqual(own, {**expected, "source": "box.fill()  # mine", "library": False})
            self.assertRegex(result.text, rf"{file}:2 in <module>\n +box.fill\(\)  # mine\n")

    def test_the_users_sitecustomize_still_works(self):
        self.write("sitecustomize.py", "name = 'mine'")
        app = self.write("app.py", CREATE + "import sitecustomize\nmake(sitecustomize.name)")
        (leak,) = self.run_with("--", PYTHON, app, path=f"{self.folder}:{PROGRAMS}").run["leaks"]
        self.assertEqual((leak["name"], places(leak)[-1]), ("mine", ("app.py", 3)))

    def test_the_hook_keeps_nothing_alive_and_swallows_no_exception(self):
        app = PROGRAMS / "undisturbed.py"
        self.assertEqual(self.run_with("--", PYTHON, app).run["program"]["output"], "undisturbed\n")

    def test_a_python_without_the_hook_is_named(self):
        app = self.write("app.py", f"import sys\nsys.path += ['{PROGRAMS}']\n{CREATE}make('it')")
        (leak,) = self.run_with("--", PYTHON, "-BI", app).run["leaks"]
        self.assertEqual(leak["made_at"], [])
        self.assertIn("python", leak["made_at_unknown"]["process"])
        self.assertIn("PYTHONPATH", leak["made_at_unknown"]["reason"])

    def test_a_python_under_a_compiled_program_is_hooked_only_in_a_rerun(self):
        launcher = shutil.copy(shutil.which("bash"), self.folder / "compiled")
        app = self.write(
            "app.py", CREATE + "import os\nmake('it')\nprint(os.environ['PYTHONPATH'])"
        )
        run = self.run_with("--", launcher, "-c", f"{PYTHON} {app}").run
        self.assertEqual(run["program"]["output"], f"{PROGRAMS}\n")
        self.assertEqual(places(run["leaks"][0])[-1], ("app.py", 3))

    def test_no_stacks_loads_nothing(self):
        code = CREATE + "import os; make('it'); print(os.environ['PYTHONPATH'])"
        run = self.run_with("--no-stacks", "--", PYTHON, "-c", code).run
        self.assertEqual(run["program"]["output"], f"{PROGRAMS}\n")
        self.assertNotIn("made_at", run["leaks"][0])
        self.assertIn("--no-stacks", run["replay"])

    def test_a_secret_in_a_source_line_is_masked(self):
        app = self.write(
            "app.py",
            "from volumes import post\n"
            "post('/containers/create', Image='alpine', Env=['API_TOKEN=hunter2hunter2'])",
        )
        result = self.run_with("--", PYTHON, app)
        self.assertIn("API_TOKEN=[redacted]", result.run["leaks"][0]["made_at"][-1]["source"])
        self.assertNotIn("hunter2", result.text + str(result.report))

    def test_sockets_execs_and_images_have_their_lines(self):
        app = PROGRAMS / "kinds.py"
        run = self.run_with("--check", "all", "--allow", "container", "--", PYTHON, app).run
        lines = app.read_text().splitlines()
        marked = [
            (leak["kind"], lines[leak["made_at"][-1]["line"] - 1].partition("# ")[2])
            for leak in run["leaks"]
        ]
        expected = [("exec", "exec"), ("image", "image"), ("socket", "engine"), ("socket", "port")]
        self.assertEqual(sorted(marked), expected, run["program"]["output"])

    def test_a_traceback_is_shown_without_the_runtimes_frames(self):
        app = self.write("app.py", CREATE + "def work():\n    make('it')\nwork()")
        text = self.run_with("--fault", "volume.create: apply, drop", "--", PYTHON, app).text
        self.assertRegex(text, r"line 3, in work\n[\s\S]*\[\d frames of the runtime.*\n.*Remote")
        self.assertNotIn("client.py", text)


if __name__ == "__main__":
    suite.main()
