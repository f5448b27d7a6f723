"""sandman run --tty: keys, the window's size, and the terminal's state on every way out."""

import os
import signal
import unittest

import suite
from processes import sandman
from serving import Server
from terminals import Terminal

WORLD = {"execs": [{"argv": ["sh", "-c", "*", "sandman-stop", "*"], "kills": "{{-1}}"}]}
CAT = ("sh", "-c", "echo begun; cat; exit 7")


class Tty(unittest.TestCase):
    def setUp(self):
        self.engine = self.enterContext(Server(world=WORLD))

    def start(self, *args, **options):
        return self.enterContext(Terminal(self.engine.address, "--no-caido", *args, **options))

    def assert_ends(self, terminal, status):
        self.assertEqual(terminal.wait(), status)
        self.assertEqual(terminal.modes(), terminal.original)
        self.assertEqual(self.engine.must("GET", "/containers/json?all=1"), [])

    def test_keys_go_to_the_command_and_ctrl_c_is_one_of_them(self):
        terminal = self.start(*CAT)
        terminal.expect("begun\r\n")
        terminal.type("\x03\x1c\x1aword\r")
        terminal.expect("word")
        terminal.type("\x04")
        self.assert_ends(terminal, 7)

    def test_the_size_follows_the_window(self):
        terminal = self.start("-v", *CAT)
        terminal.expect("resize?h=31&w=101: 200\r\n")
        terminal.resize(40, 120)
        self.assertNotIn("resize", terminal.expect("resize?h=40&w=120: 200\r\n"))

    def test_a_time_out_restores_it(self):
        self.assert_ends(self.start("--timeout", "100ms", *CAT), 124)

    def test_a_broken_engine_restores_it(self):
        self.engine.rules("exec.start: fail 500")
        self.assert_ends(self.start(*CAT), 125)

    def test_after_a_signal_it_is_restored_at_once_and_more_signals_change_nothing(self):
        self.engine.rules("container.delete: wait event:go, abandon")
        terminal = self.start(*CAT)
        terminal.expect("begun")
        terminal.process.terminate()
        self.engine.parked("container.delete")
        terminal.await_restored()
        for _ in range(2):
            terminal.type("\x03")
            terminal.expect("^C")
        self.engine.control("POST", "events/go")
        self.assert_ends(terminal, -signal.SIGTERM)

    def test_ctrl_c_during_the_bring_up_is_still_ours(self):
        self.engine.rules("container.start: hang")
        terminal = self.start(*CAT)
        self.engine.parked("container.start")
        terminal.type("\x03")
        self.assert_ends(terminal, -signal.SIGINT)

    def test_a_signal_that_kills_us_outright_restores_it_too(self):
        terminal = self.start("--no-guardian", *CAT)
        terminal.expect("begun")
        terminal.process.send_signal(signal.SIGUSR1)
        self.assertEqual(terminal.wait(), -signal.SIGUSR1)
        self.assertEqual(terminal.modes(), terminal.original)

    def test_a_window_that_is_closed_leaves_nothing(self):
        terminal = self.start(*CAT)
        terminal.expect("begun")
        terminal.master.close()
        self.assertIn(terminal.wait(), (-signal.SIGHUP, 125))
        self.assertEqual(self.engine.must("GET", "/containers/json?all=1"), [])

    def test_it_is_restored_while_we_are_stopped(self):
        shell = ["sh", "-mc", '"$@"; echo stopped; read line; fg', "sh"]
        terminal = self.start(*CAT, wrapper=shell)
        terminal.expect("begun")
        with open(f"/proc/{terminal.process.pid}/task/{terminal.process.pid}/children") as children:
            os.kill(int(children.read()), signal.SIGTSTP)
        terminal.expect("stopped")
        self.assertEqual(terminal.modes(), terminal.original)
        terminal.type("\n")
        terminal.await_raw()
        terminal.type("\x04")
        self.assert_ends(terminal, 7)

    def test_in_the_background_it_leaves_the_terminal_alone(self):
        terminal = self.start(*CAT, wrapper=["sh", "-mc", '"$@" & wait $!', "sh"])
        self.assert_ends(terminal, 7)

    def test_piped_input_ends_and_both_outputs_are_one(self):
        line = ["run", "-qt", "sh", "-c", "cat >/dev/null; echo err >&2"]
        for text in ("", "line\n", "part"):
            done = sandman(self.engine.address, *line, input=text)
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, f"{text}err\n", ""))


if __name__ == "__main__":
    suite.main()
