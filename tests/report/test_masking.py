"""Masking hides what is secret, and changes the meaning of nothing else."""

import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite
from reports import Reports, script

PLAIN = [
    "MODE=start",
    "QOS=best-effort",
    "JOB=worker-19999",
    "LOG=/dev/null",
    "SSH_KEY=/dev/zero",
    "PATH=/usr/local/sbin:/usr/lib/python3/bin",
    "WORK=/tmp/tmpa8_Xk2pq/out",
    "PWD=/srv/app",
    "DB_PASSWORD_FILE=/run/secrets/db",
    "URL=http://db:5432/api/v1",
    "TZ=Europe/Berlin",
    "SPINNER=dots",
]
SECRET = [
    "POSTGRES_PASSWORD=monkey",
    "apiKey=banana",
    "DB_PW=cherry",
    "TOKEN=/looks/like/a/path",
    "A=hunter2",
    "B=correct horse battery staple",
    "C=1234567",
    "D=wJalrXUtnFEMI",
    "E=/K7MDENG/bPxRfiCY",
    "F=p@ss!",
    "G=postgres://me:tiger@db/app",
    "H=https://hooks.example/T0a1B2c3D4e5",
    "I=-Dpassword=plum",
    "J=abcdefghijklmnop",
    "K=my-secret",
]
# It hands its arguments to the engine as variables, and fails at the start.
HANDS_ON = """create('web', Env=[*filter(None, sys.argv[2:])])
call('POST', '/containers/web/start')"""


def printed(variables, *lines):
    code = "create('web', Env=json.loads(os.environ['V'])); print(os.environ['TEXT'])"
    environment = {**os.environ, "V": json.dumps(variables), "TEXT": "\n".join(lines)}
    run = suite.reapcheck("run", *script(code), env=environment).run
    return run["program"]["output"].splitlines()


def replay(command, **variables):
    argv = ["bash", "-c", command.replace(" run ", " run --json - ", 1)]
    done = subprocess.run(argv, capture_output=True, env={**os.environ, **variables}, timeout=60)
    return json.loads(done.stdout)["runs"][0]


class WhatIsSecret(unittest.TestCase):
    def test_a_name_and_the_look_of_its_value_decide(self):
        plain, secret = ([each.partition("=")[2] for each in kind] for kind in (PLAIN, SECRET))
        lines = printed(PLAIN + SECRET, *plain, *secret, "tiger")
        self.assertEqual(lines, plain + ["[redacted]"] * (len(secret) + 1))

    def test_secrets_that_start_alike_or_overlap_are_all_found(self):
        generator = random.Random(1)

        def word(length):
            return "".join(generator.choices("+*", k=length))

        secrets = [word(generator.randint(7, 12)) for _ in range(40)]
        lines = [word(40) for _ in range(200)]
        expected = []
        for line in lines:
            text, done = "", 0
            for at, letter in enumerate(line):
                ends = [at + len(each) for each in secrets if line.startswith(each, at)]
                if at >= done:
                    text += "[redacted]" if ends else letter
                done = max([done, *ends])
            expected.append(text)
        self.assertEqual(printed([f"KEY={each}" for each in secrets], *lines), expected)

    def test_a_named_secret_among_the_arguments_need_not_reach_the_engine(self):
        reports = Reports("--verbose", "--", "echo", "API_TOKEN=hunter2")
        for kind, text in reports.raw.items():
            self.assertNotIn("hunter2", text, kind)


class OurWords(unittest.TestCase):
    def test_no_secret_changes_them(self):
        words = ["start", "fail", "survived", "exited", "fault", "delete", "running", "timeout"]
        faults = ["--fault=container.start: fail", "--fault=container.delete: fail", "--timeout=1m"]
        masked = suite.reapcheck(
            "run", *faults, *script(HANDS_ON), *(f"KEY={w}" for w in words)
        ).run
        bare = suite.reapcheck("run", *faults, *script(HANDS_ON)).run
        for run in (masked, bare):
            run["texts"] = [entry.get("text") for entry in run["trace"]]
            run["options"] = run["replay"].partition(" -- ")[0]
            run["state"] = run["leaks"][0]["detail"]
        for key in ("reasons", "faults", "unfired", "texts", "options", "state"):
            self.assertEqual(masked[key], bare[key])
        self.assertEqual(masked["program"]["argv"][-1], "KEY=[redacted]")


class Replay(unittest.TestCase):
    def test_a_plain_value_leaves_it_whole(self):
        run = suite.reapcheck(
            "run", "--fault=container.start: fail", *script(HANDS_ON), "MODE=start"
        ).run
        self.assertNotIn("replay_secrets", run)
        again = replay(run["replay"])
        self.assertEqual((again["verdict"], again["program"]), ("leak", run["program"]))

    def test_with_secrets_it_says_so_runs_and_can_be_made_exact(self):
        seen = Path(self.enterContext(tempfile.TemporaryDirectory()), "seen")
        code = f"{HANDS_ON}; open({str(seen)!r}, 'w').write('|'.join(sys.argv[2:]))"
        words = ["KEY=it's $HOME", "", "TOKEN=hunter2", "a hunter2 b"]
        reports = Reports("--then", ": hunter2", *script(code), *words)
        for kind, text in reports.shown.items():
            self.assertIn(
                "2 secrets in it are [redacted]. Set REDACTED_1 to REDACTED_2", text, kind
            )
            self.assertNotIn("hunter2", text, kind)
        command = reports.result.run["replay"]
        self.assertEqual(replay(command)["verdict"], "leak")
        self.assertEqual(seen.read_text(), "KEY=redacted2||TOKEN=redacted1|a redacted1 b")
        replay(command, REDACTED_1="hunter2", REDACTED_2="it's $HOME")
        self.assertEqual(seen.read_text(), "|".join(words))

    def test_that_of_a_saved_finding_is_masked_too(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        found = suite.reapcheck("explore", "--save", folder, *script(HANDS_ON), "A=hunter2")
        self.assertNotIn("hunter2", found.text + json.dumps(found.report))
        self.assertEqual(replay(found.runs[0]["saved_replay"])["verdict"], "leak")


if __name__ == "__main__":
    suite.main()
