"""A container's life, with a network and a volume, through aiodocker."""

import asyncio

import aiodocker

from harness import CLEANS_UP, checkpoint

CONFIG = {
    "Image": "example/app:1",
    "Cmd": ["sh", "-c", "echo up; sleep 600"],
    "ExposedPorts": {"80/tcp": {}},
    "HostConfig": {
        "NetworkMode": "backend",
        "Binds": ["data:/data"],
        "PortBindings": {"80/tcp": [{"HostIp": "127.0.0.1"}]},
    },
}


async def main() -> None:
    client = aiodocker.Docker()
    await client.images.pull("example/app:1")
    network = await client.networks.create({"Name": "backend"})
    volume = await client.volumes.create({"Name": "data"})
    container = await client.containers.run(CONFIG, name="app")

    assert [each.id for each in await client.containers.list()] == [container.id]
    assert (await container.port(80))[0]["HostIp"] == "127.0.0.1"
    assert await container.log(stdout=True) == ["up\n"]
    command = await container.exec(["sh", "-c", "echo out; exit 3"])
    async with command.start() as stream:
        assert (await stream.read_out()).data == b"out\n"
        assert await stream.read_out() is None
    assert (await command.inspect())["ExitCode"] == 3
    await container.kill()
    assert (await container.wait())["StatusCode"] == 137

    if CLEANS_UP:
        await container.delete()
        await volume.delete()
        await network.delete()
        await client.close()
    await asyncio.to_thread(checkpoint)


asyncio.run(main())
