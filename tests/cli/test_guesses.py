"""The guesses that a run relied on, and what a program that was stuck was waiting for."""

import suite
from case import Case, faults, program

RUN = """
def run(*argv, name="box", **host_config):
    config = {"Cmd": argv or None, "ExposedPorts": {"6379/tcp": {}}}
    host_config["PortBindings"] = {"6379/tcp": [{"HostIp": "127.0.0.1"}]}
    assert create(name, HostConfig=host_config, **config) == 201
    assert call(f"POST /containers/{name}/start")[0] == 204
def dial():
    return connect(int(inspect()["NetworkSettings"]["Ports"]["6379/tcp"][0]["HostPort"]))
def wait(name="box"):
    read_all(send(f"POST /containers/{name}/wait", headers="Connection: close\\r\\n"))
"""


def worlds(result):
    return [guess["world"] for guess in result.run["assumed"]]


def process(*argv, **answer):
    return {"format": 1, "processes": [{"image": "x:latest", "argv": list(argv), **answer}]}


class Guesses(Case):
    def attempt(self, code, *args):
        return suite.reapcheck("run", *args, *program(RUN + code))

    def settled(self, result, code):
        """The same run in the world of its first guess, which must then be a guess no more."""
        world = worlds(result)[0]
        again = self.attempt(code, "--world", self.write("world.json", **world))
        self.assertNotIn(world, worlds(again))
        return again

    def test_a_run_whose_verdict_no_answer_could_change_has_none(self):
        for code in (
            "run('true', AutoRemove=True); call('POST /containers/box/wait?condition=removed')",
            "run('sleep', '600'); inspect(); delete()",
            "run('server'); call('POST /containers/box/stop'); delete()",
            "run('server')",
        ):
            result = self.attempt(code)
            self.assertEqual(result.run["assumed"], [], code)
            self.assertNotIn("Assumed", result.text)

    def test_a_list_relies_on_an_unknown_command_running_on(self):
        code = "run('date', '+[%s]*')\nfor c in call('GET /containers/json')[1]: delete()"
        result = self.attempt(code)
        self.assertEqual(result.verdict, "clean")
        self.assertEqual(worlds(result), [process("date", "+\\[%s]\\*", exit=0)])
        self.assertIn("Assumed: the fake does not know `date`", result.text)
        self.assertEqual(self.settled(result, code).verdict, "leak")

    def test_a_kill_relies_on_an_unknown_command_heeding_it(self):
        code = (
            "run('sh', '-c', 'cd /tmp && sleep 100', AutoRemove=True)\n"
            "call('POST /containers/box/kill?signal=TERM')"
        )
        result = self.attempt(code)
        self.assertEqual(result.verdict, "clean")
        self.assertTrue(worlds(result)[0]["processes"][0]["ignores_signals"])
        self.assertEqual(self.settled(result, code).verdict, "leak")

    def test_a_delete_without_volumes_relies_on_the_image_having_none(self):
        code = "run('sleep', '600'); delete('force=1')"
        result = self.attempt(code)
        self.assertIn("x:latest to have no volume", result.run["assumed"][0]["about"])
        self.assertEqual(self.settled(result, code).run["assumed"], [])
        self.assertEqual(self.attempt(code + "; run('true', name='left')").run["assumed"], [])

    def test_execs_paths_and_ports(self):
        for use, about in (
            ("read_all(execute('pg_dump', '-a')[1])", "`pg_dump`"),
            ("call('GET /containers/box/archive?path=/out/x')", "no /out/x"),
            ("dial().close()", "port 6379"),
        ):
            code = f"run('sleep', '600'); {use}; delete()"
            result = self.attempt(code)
            self.assertIn(about, result.run["assumed"][0]["about"])
            self.assertEqual(self.settled(result, code).run["assumed"], [])

    def test_many_guesses_are_two_lines(self):
        result = self.attempt(
            "run('a')\nfor n in range(9): read_all(execute(f'c{n}')[1])\ndelete()"
        )
        self.assertEqual(len(result.run["assumed"]), 10)
        self.assertEqual(result.text.count("the fake does not know"), 1)
        self.assertIn("and 9 more", result.text)

    def test_a_secret_in_a_command_stays_out_of_its_guess(self):
        for end in ("ter22", "ter*2?["):
            code = f"run('serve', '--auth-token', 'hun' + {end!r}); inspect(); delete()"
            result = self.attempt(code)
            self.assertEqual(worlds(result), [process("serve", "--auth-token", "*", exit=0)])
            self.assertNotIn("hunter", result.text)

    def test_a_connection_is_in_the_trace(self):
        trace = self.attempt("run('sleep', '600'); dial().close(); delete()").run["trace"]
        self.assertIn(("port.connect", 6379), [(e.get("call"), e.get("port")) for e in trace])

    def test_a_hang_leads_with_what_it_waited_for(self):
        for code, rules, lead in (
            (
                "run('ls', name='migrate'); wait('migrate')",
                (),
                "waits for `migrate` to exit; the fake does not know `ls`",
            ),
            (
                "run(); s = dial(); inspect(); s.recv(1)",
                (),
                "connected to port 6379, which nothing answers",
            ),
            ("run('sleep', '600'); wait()", (), "waits for call #3 (container.wait)"),
            (
                "run(); dial(); delete()",
                ("container.delete: hang",),
                "waits for call #5 (container.delete)",
            ),
        ):
            result = self.attempt(code, "--timeout", "2s", *faults(*rules))
            self.assertEqual(result.verdict, "hang")
            self.assertIn(lead, result.run["reasons"][0])
            self.assertIn("made the container that was still there", result.text)

    def test_a_failure_leads_with_what_it_waited_for(self):
        for code, lead in (
            ("for _ in range(3): inspect()", "keeps asking after `box`"),
            (
                "read_head(send('GET /containers/box/logs?stdout=1'))",
                "reads the output of `box`",
            ),
            ("inspect()", "exited 1"),
        ):
            result = self.attempt(f"run()\n{code}\ndelete(); sys.exit(1)")
            self.assertEqual(result.verdict, "wrong")
            self.assertIn(lead, result.run["reasons"][0])


if __name__ == "__main__":
    suite.main()
