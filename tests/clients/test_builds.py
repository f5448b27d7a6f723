"""The real clients build, and use the calls around images."""

import unittest

import clients
import suite
from running import PATIENCE, PROGRAMS, calls, reapcheck, run, survivors

DOCKERFILE = r"FROM busybox\nRUN make\nHEALTHCHECK CMD true\nCMD sleep 600\n"
CONTEXT = f'set -ex; cd "$TMPDIR"; printf "{DOCKERFILE}" >Dockerfile\n'
CLI = """docker build -t app .
docker run -d --name box "$(docker build -q .)"
docker inspect -f '{{.State.Health.Status}}' box | grep healthy
docker top box | grep 'sleep 600'
docker stats --no-stream | grep box
docker update --restart always box
docker cp Dockerfile box:/tmp; docker diff box | grep 'A /tmp/Dockerfile'
docker commit -c 'USER me' box copy; docker history copy
docker save app copy >saved; docker rmi copy; docker load <saved | grep 'Loaded image: copy'
docker export box | docker import - flat; docker push flat
docker system df | grep 'Containers  *1  *1'
docker kill box; docker system prune -f; docker system prune -af"""
COMPOSE = """echo 'services: {app: {build: ., init: true}}' >compose.yaml
docker-compose -p demo up --build --wait; docker-compose -p demo down; docker rmi demo-app"""
AIODOCKER = """import asyncio, io, aiodocker
async def main():
    async with aiodocker.Docker() as docker:
        context = aiodocker.utils.mktar_from_dockerfile(io.BytesIO(b"FROM busybox\\nUSER me"))
        await docker.images.build(fileobj=context, encoding="gzip", tag="app")
        assert (await docker.images.inspect("app"))["Config"]["User"] == "me"
asyncio.run(main())"""


class Builds(unittest.TestCase):
    def test_the_cli_and_compose(self):
        for script in (CLI, COMPOSE):
            result = run("sh", "-c", CONTEXT + script, options=["--check", "images"])
            self.assertEqual(result.verdict, "clean", result.text)
            self.assertTrue(calls(result.run, "image.build"))

    def test_compose_is_not_blamed_for_a_builder_that_it_was_steered_to(self):
        command = ["--fault", "image.build: build fail", "--", "sh", "-c", CONTEXT + COMPOSE]
        self.assertEqual(reapcheck("run", *command).verdict, "clean")
        self.assertEqual(reapcheck("run", *command, DOCKER_BUILDKIT="0").verdict, "leak")

    def test_aiodocker(self):
        result = run(clients.PYTHON, "-c", AIODOCKER)
        self.assertEqual(result.verdict, "clean", result.text)

    def test_a_scenario_tells_a_kept_step_from_its_fix(self):
        command = [*PATIENCE, PROGRAMS / "build_step_fails.json", "--"]
        command += [clients.PYTHON, PROGRAMS / "build_tool.py"]
        self.assertEqual(survivors(reapcheck("run", *command).run), {"container": 1})
        self.assertEqual(reapcheck("run", *command, "--fixed").verdict, "clean")
        self.assertEqual(run(*command[-2:], "--fixed").verdict, "clean")


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
