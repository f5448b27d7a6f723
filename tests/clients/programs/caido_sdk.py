"""A project's life through Caido's Python SDK, in a container that docker-py starts."""

import asyncio
import json

from caido_sdk_client import Client, TokenAuthOptions
from caido_sdk_client.errors import NameTakenUserError
from caido_sdk_client.types import CreateProjectOptions

import docker
from harness import CLEANS_UP, checkpoint

LOGIN = json.dumps({"query": "mutation { loginAsGuest { token { accessToken } } }"})


async def use_caido(url: str, token: str) -> None:
    async with Client(url, auth=TokenAuthOptions(token=token)) as caido:
        await caido.connect()
        assert (await caido.user.viewer()).id == "guest"
        options = CreateProjectOptions(name="sandbox", temporary=True)
        project = await caido.project.create(options)
        assert (await caido.project.select(project.id)).name == "sandbox"
        assert await caido.project.list() == [project]
        try:
            await caido.project.create(options)
        except NameTakenUserError:
            await caido.project.delete(project.id)
        assert await caido.project.list() == []


client = docker.from_env()
container = client.containers.run(
    "example/caido:1", detach=True, ports={"48080/tcp": ("127.0.0.1", None)}
)
try:
    container.reload()
    login = container.exec_run(["curl", "-fsS", "-d", LOGIN, "http://127.0.0.1:48080/graphql"])
    asyncio.run(
        use_caido(
            f"http://127.0.0.1:{container.ports['48080/tcp'][0]['HostPort']}",
            json.loads(login.output)["data"]["loginAsGuest"]["token"]["accessToken"],
        )
    )
finally:
    if CLEANS_UP:
        container.remove(force=True)
        client.close()
    checkpoint()
