"""What a person reads on a terminal, or in a CI log."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

import suite
from reports import leaky, script

COLOUR = re.compile(r"\033\[[\d;]+m")
ERASE = "\r\033[K"
SECOND_CANCEL = [
    *("--fault", "caido.login: fail 503", "--fault", "container.delete@1: cancel, abandon"),
    *leaky("second-cancel", "--caido"),
]


def run(*args):
    return suite.reapcheck("run", *args)


def on_terminal(columns=80, **variables):
    """All that a leaking run writes to a TTY. Its program ends once it has been given a line."""
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with tempfile.TemporaryDirectory() as folder, open(master, "rb", 0) as screen:
        gate = Path(folder, "gate")
        os.mkfifo(gate)
        argv = [suite.REAPCHECK, "run", *script(f"create('web'); open({str(gate)!r}).readline()")]
        environment = {**inherited, "TERM": "xterm", **variables}
        with open(gate, "r+b", 0) as line, subprocess.Popen(argv, stdout=slave, env=environment):
            os.close(slave)
            if environment["TERM"] != "dumb":
                assert select.select([screen], [], [], suite.DEADLINE)[0]
            line.write(b"\n")
            seen = b""
            with contextlib.suppress(OSError):  # how a TTY ends
                while piece := screen.read(4096):
                    seen += piece
    return seen.decode()


class Terminals(unittest.TestCase):
    def test_a_tty_gets_colour_and_progress_that_is_erased(self):
        text = on_terminal()
        self.assertIn("\033[1;31mleak", text)
        self.assertIn("0 of 1 done, 0 failed" + ERASE, text)
        self.assertNotRegex(text, r"done, \d failed(?!\r\033\[K)")

    def test_progress_never_wraps(self):
        self.assertIn("0 of 1 d..." + ERASE, on_terminal(columns=12))

    def test_no_color_keeps_progress(self):
        text = on_terminal(NO_COLOR="1")
        self.assertNotRegex(text, COLOUR)
        self.assertIn(ERASE, text)
        self.assertRegex(on_terminal(NO_COLOR=""), COLOUR)

    def test_a_dumb_terminal_and_a_pipe_get_plain_text(self):
        piped = run("--fault", "container.start: delay 400ms", *leaky("keeps-volume", "--volumes"))
        for text in (on_terminal(TERM="dumb"), piped.text):
            self.assertIn("1 leak", text)
            self.assertNotRegex(text, r"\033|\r(?!\n)|done,")


class Accounts(unittest.TestCase):
    def assert_lines(self, text, *patterns):
        self.assertRegex(text, re.compile("[\\s\\S]*".join(patterns), re.M))

    def test_a_leak_can_be_acted_on(self):
        result = run(*SECOND_CANCEL)
        self.assert_lines(
            result.text,
            r"^leak ",
            r"#1 +container.create +\S+ +201  <- made the container that survived$",
            r"caido.login .* failed with 503$",
            r"! fail 503$",
            r"the 2 lines above, 9 more times$",
            r"container.delete +\S+ \?force=1&v=1 +given up$",
            r"! cancel",
            r"made by #1 container.create\n +at .*\n( {8}.*\n)* +removal was tried once$",
            r"The program exited 1 and printed\n +\| login: failed$",
            r"Not checked: images, execs, files \(use --check images,execs,files\); "
            r"memory, descriptors \(use --valgrind\)$",
            re.escape(result.run["replay"]),
        )

    def test_long_names_leave_room_for_the_query_and_stay_apart(self):
        text = run(
            *script(
                "for end in 'ab': name = 'x' * 60 + end; create(name);"
                " call('POST', f'/containers/{name}/stop?t=3&signal=SIG%49NT')"
            )
        ).text
        self.assert_lines(text, *(rf"x\.\.\.x+{end} \?t=3&signal=SIGINT " for end in "ab"))

    def test_a_call_with_no_name_shows_its_route(self):
        text = run(*script("create('web'); call('PUT', '/v1.41/no/such')")).text
        self.assertRegex(text, r"system.other +PUT /v1.41/no/such +501")

    def test_much_is_cut_down_to_what_explains_the_verdict(self):
        code = """
for i in range(400):
    call('GET', f'/containers/absent{i}/json')
    if i == 200: create('middle')
for i in range(12): create(f'late{i}')
for i in range(9): call('DELETE', '/containers/middle')
print('\\n'.join(f'line\\t{i}' for i in range(50)))
"""
        faults = ["container.inspect@150: fail 500", "container.delete@1..9: fail 409"]
        text = run(*(f"--fault={rule}" for rule in faults), *script(code)).text
        self.assert_lines(
            text,
            r"absent0 ",
            r"more lines, which --json keeps\n.*absent149 +failed with 500",
            r"container.create +middle .*<- made",
            r"the 2 lines above, 8 more times",
            r"removal was tried 9 times\n(.*409\n){3} +\.\.\. 5 more\n.*409$",
            r"and 3 more, which --json lists",
            r"its output ends with\n +\| line 35$",
        )
        self.assertLess(text.count("\n"), 180)

    def test_repeats_are_explained_once_for_each_way_they_end(self):
        with tempfile.TemporaryDirectory() as folder:
            code = f"""
turn = len(os.listdir({folder!r})); os.mkdir(f'{folder}/{{turn}}'); create('web')
if turn % 3: call('DELETE', '/containers/web')
"""
            result = run("--repeat", 6, "--jobs", 1, *script(code))
        self.assertEqual(re.findall(r"^(leak|clean) ", result.text, re.M), ["leak", "clean"])
        self.assert_lines(result.text, r"leak +fault-free +\(2 of 6 repeats\)", "2 leak, 4 clean")
        self.assertEqual(run("--repeat", 2, "--verbose", *SECOND_CANCEL).text.count("Replay"), 2)

    def test_a_run_that_passes_says_what_stayed_and_what_was_not_checked(self):
        text = run("--allow", "container", *script("create('cache')")).text
        self.assert_lines(text, r"^clean", "allowed to stay: container cache$")
        line = (
            "sockets, images, execs, files (use --check all); memory, descriptors (use --valgrind)"
        )
        self.assertEqual(re.findall("Not checked: (.*)", text), [line])
        self.assertNotIn("Replay", text)

    def test_no_remedy_is_offered_for_what_a_signal_kept_from_being_checked(self):
        text = run("--fault", "container.create: kill", *leaky("careful")).text
        self.assertIn("Not checked: sockets (a signal ended the program)", text)

    def test_a_report_on_stdout_stands_alone(self):
        argv = [suite.REAPCHECK, "run", "--junit", "-", *SECOND_CANCEL]
        done = subprocess.run(argv, capture_output=True, text=True)
        self.assertRegex(done.stdout, r"^<\?xml[\s\S]*</testsuites>\n$")
        self.assertIn("1 leak", done.stderr)


if __name__ == "__main__":
    suite.main()
