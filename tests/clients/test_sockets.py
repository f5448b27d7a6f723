"""--check sockets with real clients: one that is closed is clean, and one that is not leaks."""

import unittest

import clients
import running
import suite

DOCKER_PY = """
import docker
def main():
    client = docker.from_env()
    client.containers.run("alpine", "true", remove=True)
    {}
    return client
"""
AIODOCKER = """
import aiodocker, asyncio
async def work():
    client = aiodocker.Docker()
    await (await client.containers.create(dict(Image="alpine"))).delete()
    {}
    return client
def main():
    return asyncio.run(work())
"""
REQUESTS = """
import docker, requests
def main():
    client = docker.from_env()
    box = client.containers.run("service", detach=True, ports=dict([(48080, None)]))
    box.reload()
    session = requests.Session()
    session.trust_env = False
    reply = session.get("http://127.0.0.1:%s/health" % box.ports["48080/tcp"][0]["HostPort"])
    box.remove(force=True)
    client.close()
    {}
    return session, reply
"""


class Sockets(unittest.TestCase):
    def judge(self, verdict, *program):
        result = running.run(*program, options=["--check", "sockets"])
        self.assertEqual(result.verdict, verdict, result.text)
        self.assertEqual(result.kinds, {"socket"} if verdict == "leak" else set())
        self.assertEqual(result.run["program"]["exit"], 0, result.text)
        self.assertIn("socket", result.run["checked"], result.text)

    def check(self, code, close):
        """The libraries would close a forgotten client, when it is dropped or else at exit."""
        for ending in "main()", "kept = main()":
            with self.subTest(ending):
                self.judge("leak", clients.PYTHON, "-c", code.format("") + ending)
                self.judge("clean", clients.PYTHON, "-c", code.format(close) + ending)

    def test_docker_py(self):
        self.check(DOCKER_PY, "client.close()")

    def test_aiodocker(self):
        self.check(AIODOCKER, "await client.close()")

    def test_requests_on_a_containers_port(self):
        self.check(REQUESTS, "session.close()")

    def test_the_docker_cli_is_no_finding(self):
        self.judge("clean", running.PROGRAMS / "docker_cli.sh")


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
