"""The tarball and the wheel, each used by a stranger who cannot count on the system's libraries.

They are made from the build, unless REAPCHECK_TEST_PACKAGES names a folder that holds them. Then
this file needs only Python, as `ci/distributions --packages` shows.
"""

import os
import re
import shutil
import unittest
from pathlib import Path

import suite
from stranger import binaries_in, make_home, run

GLIBC = r"lib(c|m|dl|rt|pthread|resolv)\.so"
HOME = None


def setUpModule():
    global HOME
    HOME = make_home()
    if "REAPCHECK_TEST_PACKAGES" in os.environ:
        shutil.copytree(os.environ["REAPCHECK_TEST_PACKAGES"], HOME / "dist")
    else:
        options = ("--build", suite.BUILD, "--output", HOME / "dist")
        run(suite.ROOT / "ci" / "package", *options, "tarball", "wheel")
    shutil.copy(Path(__file__).parent / "app.py", HOME)


def use(*argv, **options):
    return run(*argv, cwd=HOME, stranger=True, **options)


class Bundle:
    def libraries(self):
        return {path.name for path in self.prefix.glob("libexec/reapcheck/lib/*.so*")}

    def use(self, *argv, spoilt=None, **options):
        """Each library in `spoilt`, by default all, has a broken namesake on LD_LIBRARY_PATH."""
        folder = make_home()
        for name in spoilt or self.libraries():
            (folder / name).touch()
        found = {"PATH": f"{self.prefix}/bin:/usr/bin:/bin", "LD_LIBRARY_PATH": str(folder)}
        return use(*argv, **found, **options)

    def test_a_search_of_a_python_program_ends_at_the_line(self):
        command = ("reapcheck", "explore", "--", self.python, "app.py")
        text = self.use(*command, spoilt=["libarchive.so.13", "libuv.so.1"], status=1)
        lines = (HOME / "app.py").read_text().splitlines()
        (create,) = (line for line in lines if "/containers/create" in line)
        self.assertIn(f"app.py:{lines.index(create) + 1} in <module>", text)
        self.assertIn(create, text)
        self.assertIn("container.archive", text)

    def test_the_driver_and_the_guardian_work(self):
        self.assertIn("clean", self.use("reapcheck", "run", "bootstrap/port-never"))
        killed = ("reapcheck", "run", "--fault", "container.start@1: kill", "--", "sandman", "run")
        self.assertIn("clean", self.use(*killed))
        self.assertIn("leak", self.use(*killed, "--no-guardian", status=1))

    def test_only_glibc_is_taken_from_the_system(self):
        loaded = re.findall(r"^\t(\S+) => (.*)", use("ldd", *binaries_in(self.prefix)), re.M)
        outside = {name for name, place in loaded if not place.startswith(str(self.prefix))}
        self.assertIn("libc.so.6", outside)
        self.assertEqual([name for name in outside if not re.match(GLIBC, name)], [])
        self.assertEqual([name for name in self.libraries() if re.match(GLIBC, name)], [])

    def test_what_is_loaded_on_first_use_is_there(self):
        program = (self.prefix / "bin" / "reapcheck").read_bytes()
        named = {name.decode() for name in re.findall(rb"\0(lib[\w-]+\.so\.\d+)(?=\0)", program)}
        self.assertLessEqual({"libdw.so.1", "libarchive.so.13"}, named)
        self.assertEqual(
            [name for name in named - self.libraries() if not re.match(GLIBC, name)], []
        )

    def test_each_library_has_its_licence(self):
        folder = self.prefix / "share" / "doc" / "reapcheck" / "licences"
        rows = [line.split("\t") for line in (folder / "index.tsv").read_text().splitlines()[1:]]
        self.assertEqual({row[0] for row in rows}, self.libraries() - {"libsandman.so.0"})
        for _, package, _ in rows:
            text = (folder / f"{package}.txt").read_text(errors="replace")
            self.assertIn("copyright", text.lower())
        self.assertIn("Version 2.1", (folder / "common-licenses" / "LGPL-2.1").read_text())


class Tarball(Bundle, unittest.TestCase):
    python = "python3"

    @classmethod
    def setUpClass(cls):
        use("tar", "-xf", *HOME.glob("dist/*.tar.gz"))
        (unpacked,) = HOME.glob("reapcheck-*")
        cls.prefix = unpacked.rename(HOME / "moved")


class Wheel(Bundle, unittest.TestCase):
    python = "python"

    @classmethod
    def setUpClass(cls):
        cls.prefix = HOME / "venv"
        use("python3", "-m", "venv", cls.prefix)
        use(cls.prefix / "bin" / "pip", "install", "--no-index", *HOME.glob("dist/*.whl"))

    def test_its_tag_names_the_newest_glibc_that_it_uses(self):
        names = b"".join(path.read_bytes() for path in binaries_in(self.prefix))
        newest = max(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", names)))
        (wheel,) = HOME.glob("dist/*.whl")
        self.assertIn(f"-py3-none-manylinux_2_{newest}_", wheel.name)


if __name__ == "__main__":
    suite.main()
