"""Leaks in the stock clients' own run-and-remove, which a real engine shows as well."""

import unittest

import clients
import suite
from running import RUN_AND_REMOVE, run, survivors


class StockLeaks(unittest.TestCase):
    def check(self, program, rule):
        self.assertEqual(run(*program).verdict, "clean")
        result = run(*program, faults=[rule])
        self.assertEqual((result.verdict, result.status), ("leak", 1), result.text)
        self.assertEqual(survivors(result.run), {"container": 1})
        self.assertEqual(result.run["leaks"][0]["attempts"], [])

    def test_docker_py_keeps_a_container_that_failed_to_start(self):
        self.check([clients.PYTHON, "-c", RUN_AND_REMOVE], "container.start@1: fail 500")

    def test_the_cli_keeps_a_container_if_it_is_ended_during_the_create(self):
        for docker in (clients.DOCKER_28, clients.DOCKER):
            with self.subTest(docker=docker):
                program = [docker, "run", "--rm", "alpine", "true"]
                self.check(program, "container.create@1: cancel TERM")


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
