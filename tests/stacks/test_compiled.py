"""The lines of C, C++, Rust and Go programs."""

import os
import shutil
import socket
import subprocess

import suite
from marks import PROGRAMS, InFolder, check_marks


class Compiled(InFolder):
    compiler = "cc"

    def setUp(self):
        if not shutil.which(self.compiler):
            self.skipTest(f"there is no {self.compiler}")
        super().setUp()
        shutil.copytree(PROGRAMS / "compiled", self.folder, dirs_exist_ok=True)

    def build(self, line):
        subprocess.run(line, shell=True, cwd=self.folder, check=True, timeout=suite.DEADLINE)

    def run_program(self, *words, options=(), **variables):
        variables = {**os.environ, "no_proxy": "*", **variables}
        words = ["--timeout", "100s", *options, "--", *(words or ["./program"])]
        self.result = suite.reapcheck("run", *words, cwd=self.folder, env=variables)
        self.assertEqual(self.result.verdict, "leak", self.result.text)
        self.leaks = {leak["name"]: leak for leak in self.result.run["leaks"]}

    def assert_marks(self, *files):
        run = {**self.result.run, "leaks": list(self.leaks.values())}
        check_marks(self, run, *(self.folder / file for file in files))

    def modules(self, name):
        return [(each["module"], each["library"]) for each in self.leaks[name]["made_at"]]

    def assert_unknown(self, name, reason):
        leak = self.leaks.pop(name)
        self.assertEqual(leak["made_at"], [])
        self.assertIn(reason, leak["made_at_unknown"]["reason"])


class C(Compiled):
    def test_each_way_of_waiting_with_and_without_optimisation(self):
        for level in ("-O0", "-O2"):
            with self.subTest(level):
                self.build(f"cc -g {level} -pthread -o program waits.c engine.c")
                self.run_program()
                self.assert_unknown("epoll", "event loop")
                self.assert_unknown("sleep", "not waiting")
                self.assert_marks("waits.c", "engine.c")
                functions = [each["function"] for each in self.leaks["inlined"]["made_at"]]
                self.assertEqual(functions, ["engine_create", "make_inline", "main"])

    def test_each_way_of_building(self):
        plain = "cc -g -o program once.c engine.c"
        for line in (
            f"{plain} -no-pie -gdwarf-4",
            f"{plain} -static",
            f"{plain} -gsplit-dwarf",
            f"{plain} -fsanitize=address",
            f"{plain} && objcopy --remove-section .debug_aranges program",
            f"{plain} && objcopy --only-keep-debug program program.debug && "
            "objcopy --strip-all --add-gnu-debuglink program.debug program",
            "cc -g -shared -fPIC -o libengine.so engine.c && "
            'cc -g -o program once.c -L. -lengine -Wl,-rpath,"$PWD"',
        ):
            with self.subTest(line):
                self.build(line)
                self.run_program()
                self.assert_marks("once.c", "engine.c")
                self.assertEqual(self.modules("once"), [("engine.c", False), ("once.c", False)])

    def test_libcurl_is_folded_and_the_line_is_shown(self):
        self.build("cc -g -o program easy.c $(pkg-config --cflags --libs libcurl)")
        self.run_program()
        self.assert_marks("easy.c")
        self.assertEqual(self.modules("easy"), [("easy.c", False)])
        self.assertIn("return curl_easy_perform(easy)", self.result.text)

    def test_under_valgrind(self):
        self.build("cc -g -o program once.c engine.c")
        self.run_program(options=["--valgrind"])
        self.assert_marks("once.c", "engine.c")
        self.run_program("valgrind", "--tool=none", "./program")
        self.assert_unknown("once", "Valgrind")

    def test_without_debug_information_no_server_is_asked(self):
        self.build("cc -s -Wl,--build-id -o program once.c engine.c")
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.run_program(
                DEBUGINFOD_URLS=f"http://127.0.0.1:{server.getsockname()[1]}",
                DEBUGINFOD_CACHE_PATH=str(self.folder / "cache"),
                DEBUGINFOD_TIMEOUT="1",
            )
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)
        self.assert_unknown("once", "no debug information")

    def test_a_program_that_is_traced_already(self):
        self.build("cc -g -o program once.c engine.c && cc -o tracer tracer.c")
        self.run_program("./tracer", "./program")
        self.assert_unknown("once", "ptrace")

    def test_without_libdw(self):
        self.build("cc -g -o program once.c engine.c && : >libdw.so.1")
        self.run_program(LD_LIBRARY_PATH=str(self.folder))
        self.assert_unknown("once", "libdw")


class Cxx(Compiled):
    compiler = "c++"

    def test_methods_templates_and_lambdas(self):
        self.build("cc -g -c engine.c && c++ -g -O2 -pthread -o program box.cpp engine.o")
        self.run_program()
        self.assert_marks("box.cpp", "engine.c")
        self.assertNotIn(True, dict(self.modules("lambda")).values())


class Rust(Compiled):
    compiler = "rustc"

    def test_methods_closures_crates_and_children(self):
        crate = ".cargo/registry/src/index-0123abcd/minidock-1.2.3/src"
        self.build(
            f"mkdir -p {crate} && mv minidock.rs {crate}/lib.rs && "
            f"rustc -g --edition 2021 --crate-type lib --crate-name minidock {crate}/lib.rs && "
            "rustc -g --edition 2021 --extern minidock=libminidock.rlib -o program sandbox.rs"
        )
        self.run_program()
        self.assert_marks("sandbox.rs")
        self.assertEqual(
            self.modules("method"),
            [("minidock/src/lib.rs", True), ("sandbox.rs", False), ("sandbox.rs", False)],
        )


class Go(Compiled):
    compiler = "go"

    def test_a_stripped_program_that_catches_every_signal_and_has_no_standard_error(self):
        self.build("cd gobox && go mod vendor && go build -ldflags='-s -w' -o ../program")
        self.run_program("sh", "-c", "exec ./program 2>/dev/null", GOTRACEBACK="none")
        self.assert_marks("gobox/main.go", "gobox/engine/engine.go")
        self.assertEqual(self.modules("plain"), [("engine/engine.go", False), ("main.go", False)])
        self.assertEqual(self.modules("ancestor")[0], ("example.org/pool/pool.go", True))


if __name__ == "__main__":
    suite.main()
