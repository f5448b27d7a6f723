"""Links, mounts, FIFOs and full or closed streams where a report or the log should go."""

import fcntl
import json
import os
import signal
import socket
import subprocess
from xml.etree import ElementTree

import suite
from reports import leaky
from surroundings import COMMANDS, ENDINGS, NO_PRIVILEGE, OWN_MOUNTS, WRITERS, Case, shell
from waiting import until

WAITS = ["--", "sh", "-c", "touch ran; exec sleep 600"]


class Paths(Case):
    def test_a_chain_of_links_to_nothing_is_written_through(self):
        (self.folder / "sub").mkdir()
        (self.folder / "first").symlink_to("sub/second")
        (self.folder / "sub/second").symlink_to("real")
        for command, option in WRITERS:
            with self.subTest(command=command, option=option):
                self.assert_usual(self.finish(command, option, "first"))
                self.assertTrue((self.folder / "first").is_symlink())
                self.assertTrue((self.folder / "sub/real").read_text().endswith(ENDINGS[option]))
                (self.folder / "sub/real").unlink()

    def test_findings_are_saved_through_a_link_to_nothing(self):
        (self.folder / "link").symlink_to("real")
        done = self.finish("explore", "--save", "link/sub", program=leaky("swallowed-409"))
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual(len(list(self.folder.glob("real/sub/*.json"))), 1)

    def test_what_cannot_work_is_refused_before_any_run(self):
        for name, target in {"loop": "loop", "astray": "absent/file", "alias": "./new"}.items():
            (self.folder / name).symlink_to(target)
        self.enterContext(socket.socket(socket.AF_UNIX)).bind(str(self.folder / "socket"))
        for args, complaint in [
            (["--json", "loop"], "loop: Too many levels"),
            (["--json", "astray"], "astray: No such file"),
            (["--json", "socket"], "socket: No such device"),
            (["--json", "/dev/fd/77"], "77: Bad file descriptor"),
            (["--json", "new", "--html", "alias"], "two reports would be written to alias"),
            (["--json", "-", "--html", "/dev/fd/1"], "two reports"),
        ]:
            with self.subTest(args):
                done = self.finish("run", *args, program=["--", "touch", "ran"])
                self.assertEqual(done.returncode, 2)
                self.assertIn(complaint, done.stderr)
                self.assertFalse((self.folder / "ran").exists())

    def assert_written_in_place(self, wrapper, path):
        real = self.folder / "real"
        for command, option in WRITERS:
            with self.subTest(command=command, option=option):
                real.write_text("old" * (100_000 if option == "--json" else 1))
                self.assert_usual(self.finish(command, option, path, wrapper=wrapper))
                self.assertTrue(real.read_text().endswith(ENDINGS[option]))
                self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_mounted_file(self):
        self.need_namespaces()
        (self.folder / "point").touch()
        wrapper = [*OWN_MOUNTS, *shell('mount --bind real point; exec "$@"')]
        self.assert_written_in_place(wrapper, "point")

    def test_a_writable_file_in_a_folder_that_is_not(self):
        self.need_namespaces()
        (self.folder / "real").touch()
        self.folder.chmod(0o555)
        self.assert_written_in_place(NO_PRIVILEGE, "real")

        (self.folder / "real").write_text("as it was")
        options = {"wrapper": NO_PRIVILEGE, **suite.on_full_disk(self)}
        self.assertIn("File too large", self.finish("run", "--json", "real", **options).stderr)
        self.assertEqual((self.folder / "real").read_text(), "as it was")


class Streams(Case):
    def setUp(self):
        super().setUp()
        os.mkfifo(self.folder / "fifo")

    def interrupt(self, process):
        until((self.folder / "ran").exists, "the program")
        (self.folder / "ran").unlink()
        process.send_signal(signal.SIGINT)
        complaint = process.communicate(timeout=30)[1]
        self.assertEqual(process.returncode, -signal.SIGINT)
        return complaint

    def test_a_fifo_waits_for_its_reader_and_the_files_do_not(self):
        with self.started("run", "--json", "fifo", "--html", "page") as process:
            until((self.folder / "page").exists, "the page")
            report = json.loads((self.folder / "fifo").read_text())
            self.assertEqual((report["runs"][0]["verdict"], process.wait(30)), ("clean", 0))

    def test_a_signal_ends_the_wait_for_a_fifos_reader(self):
        with self.started("run", "--json", "fifo", program=WAITS) as process:
            self.assertIn("cannot write fifo: a signal came", self.interrupt(process))
        done = self.finish("serve", "--junit", "fifo")
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write fifo: a signal came", done.stderr)
        self.assertTrue((self.folder / "fifo").is_fifo())

    def test_a_signal_ends_the_wait_for_a_reader_of_the_log(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        with self.started("run", "--json", "file", program=WAITS, stdout=writer) as process:
            self.assertIn("cannot write the output", self.interrupt(process))
        self.assertTrue(json.loads((self.folder / "file").read_text())["interrupted"])

    def test_a_full_or_closed_stream_is_an_error_and_costs_no_report(self):
        for command in COMMANDS:
            for redirect, why in [(">/dev/full", "No space left"), (">&-", "Bad file descriptor")]:
                with self.subTest(command=command, redirect=redirect):
                    done = self.finish(command, "--json=r", wrapper=shell(f'exec "$@" {redirect}'))
                    self.assertEqual(done.returncode, 2)
                    self.assertIn(f"cannot write the output: {why}", done.stderr)
                    self.assertEqual(json.loads((self.folder / "r").read_text())["format"], 1)
                    (self.folder / "r").unlink()
                    done = self.finish(command, "--json=-", wrapper=shell(f'exec "$@" 2{redirect}'))
                    self.assertEqual((done.returncode, json.loads(done.stdout)["format"]), (2, 1))

    def test_commands_whose_output_is_all_they_give_fail_without_it(self):
        for args in (["serve"], ["list", "calls"], ["run", "--help"], ["--version"]):
            with self.subTest(args):
                argv = [*shell('exec "$@" >/dev/full'), suite.REAPCHECK, *args]
                done = subprocess.run(argv, capture_output=True, text=True, timeout=30)
                self.assertEqual(done.returncode, 2)
                self.assertIn("cannot write the output: No space left", done.stderr)

    def test_a_reader_that_leaves_changes_no_status(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assert_usual(self.finish("run", stdout=writer))

    def ending_in_junit(self):
        root = ElementTree.parse(self.folder / "junit").getroot()
        for key, tag in {"tests": "testcase", "errors": "error", "skipped": "skipped"}.items():
            self.assertEqual(int(root.get(key)), len(list(root.iter(tag))))
        found = root.find(".//testcase[@name='all runs were made']/*")
        return None if found is None else (found.tag, found.get("message"))

    def test_junit_says_when_work_was_left_undone(self):
        for command, message in [
            ("run", "Interrupted after 0 of 1 runs."),
            ("explore", "The search is incomplete (interrupted)."),
        ]:
            with self.started(command, "--junit", "junit", program=WAITS) as process:
                self.interrupt(process)
            self.assertEqual(self.ending_in_junit(), ("error", message))
            self.finish(command, "--junit", "junit")
            self.assertIsNone(self.ending_in_junit())
        self.finish("explore", "--max-runs=3", "--junit", "junit", "--html", "page")
        message = "The search is incomplete (--max-runs)."
        self.assertEqual(self.ending_in_junit(), ("skipped", message))
        self.assertIn(message, (self.folder / "page").read_text())


if __name__ == "__main__":
    suite.main()
