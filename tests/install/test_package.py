"""An installed copy of the build, and its .deb, each used as a stranger would."""

import json
import re
import shlex
import shutil
import unittest
from pathlib import Path

import suite
from stranger import binaries_in, make_home, run

SCRATCH = None


def setUpModule():
    global SCRATCH
    SCRATCH = make_home()
    run("cmake", "--install", suite.BUILD, "--prefix", SCRATCH / "first")
    (SCRATCH / "first").rename(SCRATCH / "moved prefix")
    run(
        suite.ROOT / "ci" / "package",
        "--build",
        suite.BUILD,
        "--output",
        "dist",
        "deb",
        cwd=SCRATCH,
    )
    run("dpkg-deb", "--extract", *SCRATCH.glob("dist/*.deb"), SCRATCH / "unpacked")


class Installed:
    def setUp(self):
        self.prefix = SCRATCH / self.place
        self.libraries = next(self.prefix.glob("lib*/**/libsandman.so")).parent
        self.reapcheck = self.prefix / "bin" / "reapcheck"
        self.home = make_home()

    def use(self, *argv, **options):
        return run(*argv, cwd=self.home, stranger=True, **options)

    def report(self, *args, **options):
        self.use(self.reapcheck, "run", "--json", "report.json", *args, **options)
        return json.loads((self.home / "report.json").read_text())["runs"]

    def test_nothing_leads_back_to_the_checkout_or_the_build(self):
        for path in self.prefix.rglob("*"):
            self.assertIn(self.prefix, path.resolve().parents)
            if path.suffix in (".cmake", ".pc"):
                self.assertNotIn(str(suite.ROOT), path.read_text())
        tables = run("readelf", "-d", *binaries_in(self.prefix), LC_ALL="C")
        places = ":".join(re.findall(r"Library r\w*path: \[(.*)\]", tables)).split(":")
        self.assertEqual({place.split("/")[0] for place in places}, {"$ORIGIN"})

    def test_the_catalogue_is_whole_and_runs(self):
        listed = self.use(self.reapcheck, "list", "scenarios")
        self.assertEqual(listed, run(suite.REAPCHECK, "list", "scenarios"))
        self.assertEqual(self.report("bootstrap/port-never")[0]["verdict"], "clean")
        self.use(self.reapcheck, "run", "--world", "strix", "--", "true", status=3)

    def test_sandman_finds_its_guardian(self):
        args = ["--fault", "container.start@1: kill", "--", self.prefix / "bin" / "sandman", "run"]
        self.assertEqual(self.report(*args)[0]["verdict"], "clean")
        self.assertEqual(self.report(*args, "--no-guardian", status=1)[0]["verdict"], "leak")

    def test_libraries_are_versioned_and_export_their_headers_functions(self):
        for name in ("reapcheck", "sandman"):
            library = self.libraries / f"lib{name}.so"
            self.assertIn(f"soname: [lib{name}.so.0]", run("readelf", "-d", library, LC_ALL="C"))
            lines = run("nm", "--dynamic", "--defined-only", library).splitlines()
            headers = "".join(path.read_text() for path in self.prefix.glob(f"include/{name}/*"))
            declared = re.findall(rf"^{name.upper()}_API[^(;]*?(\w+)\(", headers, re.M)
            self.assertEqual({line.split()[-1] for line in lines}, set(declared))

    def test_man_pages_and_completion_are_where_they_are_looked_for(self):
        for name in ("reapcheck", "sandman"):
            for path in (f"man/man1/{name}.1", f"bash-completion/completions/{name}"):
                self.assertIn(name, (self.prefix / "share" / path).read_text())
        for path in (
            "zsh/vendor-completions/_reapcheck",
            "fish/vendor_completions.d/reapcheck.fish",
        ):
            self.assertIn("__complete", (self.prefix / "share" / path).read_text())

    def test_an_outside_cmake_project_links_each_library_and_adds_scenarios(self):
        shutil.copytree(Path(__file__).parent / "consumer", self.home / "source")
        listed = self.use(self.reapcheck, "list", "scenarios")
        shipped = re.search(r"^(\S*start\S*) +any ", listed, re.M)[1]
        found_by = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        self.use("cmake", "-GNinja", "-Ssource", "-B.", found_by, f"-DSHIPPED={shipped}")
        self.use("cmake", "--build", ".")
        passed = re.findall(r"#\d+: (\S+) \.* +Passed", self.use("ctest", "-LE", "leaky", "-V"))
        careful = ["careful.leaks.slow-start", "careful.leaks.start-fails"]
        self.assertEqual(passed, ["fake", *careful, "shipped." + shipped.replace("/", ".")])
        failure = self.use("ctest", "-L", "leaky", "--output-on-failure", status=8)
        self.assertIn("removal was never tried", failure)

    def test_pkg_config_links_each_library(self):
        shutil.copytree(Path(__file__).parent / "consumer", self.home / "source")
        for name, program in (("reapcheck", "fake"), ("sandman", "sandbox")):
            folder = str(self.libraries / "pkgconfig")
            flags = shlex.split(
                run("pkg-config", "--cflags", "--libs", name, PKG_CONFIG_PATH=folder)
            )
            self.use("cc", f"source/{program}.c", "-o", program, *flags)
        found = {"LD_LIBRARY_PATH": str(self.libraries)}
        self.assertEqual(self.use("./fake", **found), "unreached\n")
        self.assertEqual(self.report("--", "./sandbox", **found)[0]["verdict"], "clean")


class MovedPrefix(Installed, unittest.TestCase):
    place = "moved prefix"


class DebianPackage(Installed, unittest.TestCase):
    place = "unpacked/usr"

    def test_it_depends_on_the_libraries_that_it_loads(self):
        depends = run("dpkg-deb", "--field", *SCRATCH.glob("dist/*.deb"), "Depends")
        for library in ("archive", "cjson", "curl", "dw", "(llhttp|http-parser)", "pcre2", "uv"):
            self.assertRegex(depends, f"lib{library}")
        self.assertNotIn("reapcheck", depends)


if __name__ == "__main__":
    suite.main()
