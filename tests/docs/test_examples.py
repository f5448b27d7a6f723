"""Runs the manual's examples: test_examples.py plain|engine|clients [PAGE...]

Each ```sh block is run by `bash -e` and must exit 0. A page's blocks share a scratch folder that
looks like a built checkout, and have its programs on PATH. A comment above a fence changes that,
as in `<!-- example: needs clients; exit 1 -->`:

    exit N         the status of the block's last command
    needs engine   run only under `engine`, with the test engine for /var/run/docker.sock
    needs clients  run only under `clients`, with the pinned clients on PATH
    skip WHY       never run
    file NAME      save the block, in any language, for those that follow
    output         the lines are among those that the last example printed, in order; ids, numbers
                   and spacing may differ, and `...` stands for anything
    output of the first    the same, for the first example that the page ran
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import clients
import suite
from pages import PAGES, blocks_of

VARIES = r"\b[0-9a-f]{8,}\b|\d+(?:[.,]\d+)*(?: m?s\b)?"


def missing_line(expected, printed):
    """The first of the expected lines that was not printed in its turn, or None."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in expected.splitlines():
        parts = re.split(rf"(\.\.\.|{VARIES})", " ".join(line.split()))
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = [".*" if part == "..." else r"[0-9a-f.,]+( m?s)?" for part in parts[1::2]]
        if line.strip(" .") and not any(re.fullmatch("".join(parts), each) for each in lines):
            return line
    return None


def run_shell(text, folder, environment):
    """The status and the output. What the block left in the background is ended."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        shell = subprocess.Popen(
            ["bash", "-ec", text], cwd=folder, env=environment, start_new_session=True, **streams
        )
        try:
            shell.wait(suite.DEADLINE)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
        output.seek(0)
        return shell.returncode, output.read()


class Examples(unittest.TestCase):
    def prepare(self, scratch):
        folder = scratch / "checkout"
        folder.mkdir()
        (folder / "build").symlink_to(suite.BUILD.resolve())
        for name in ("ci", "faults", "harness", "src", "tests"):
            (folder / name).symlink_to(suite.ROOT / name)
        environment = clients.environment(scratch) if NEEDS == "clients" else dict(os.environ)
        environment["PATH"] = f"{suite.REAPCHECK.resolve().parent}:{environment['PATH']}"
        # An example that strays from the fake must not find a real engine.
        environment["DOCKER_HOST"] = suite.ENGINE if NEEDS == "engine" else f"unix://{scratch}/none"
        return folder, environment

    def run_page(self, page, folder, environment):
        """Returns how many examples it ran."""
        outputs, printed = [], None
        for block in blocks_of(page):
            if "file" in block.marks:
                (folder / block.marks["file"]).parent.mkdir(parents=True, exist_ok=True)
                (folder / block.marks["file"]).write_text(block.text)
            elif "output" in block.marks and printed is not None:
                source = outputs[0] if block.marks["output"] else printed
                missing = missing_line(block.text, source)
                self.assertIsNone(missing, f"{block.place} is not in:\n{source}")
            elif block.language == "sh":
                printed = None
                if "skip" in block.marks or block.marks.get("needs", "plain") != NEEDS:
                    continue
                text = block.text.replace("unix:///var/run/docker.sock", environment["DOCKER_HOST"])
                status, printed = run_shell(text, folder, environment)
                expected = int(block.marks.get("exit", 0))
                self.assertEqual(status, expected, f"{block.place}:\n{text}\n{printed}")
                outputs.append(printed)
        return len(outputs)

    def test_pages(self):
        count = 0
        for page in CHOSEN:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as scratch:
                count += self.run_page(page, *self.prepare(Path(scratch)))
        print(f"{count} examples passed")
        self.assertGreater(count, 0)

    def test_output_is_matched_loosely_but_in_order(self):
        printed = "leak  web-0123abcdef (1.5 s)\nextra\nnever tried\n"
        self.assertIsNone(missing_line("leak web-99999aaaaa (12 ms)\n...\nnever ...", printed))
        self.assertEqual(missing_line("never tried\nextra", printed), "extra")
        self.assertEqual(missing_line("clean ...", printed), "clean ...")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("plain", "engine", "clients"):
        sys.exit(__doc__)
    NEEDS, CHOSEN = sys.argv[1], [Path(page) for page in sys.argv[2:]] or PAGES
    del sys.argv[1:]
    if NEEDS == "engine":
        suite.need_engine()
    if NEEDS == "clients":
        clients.need_clients()
    suite.main()
