"""aiodocker's containers.run of the image named, with a careful caller's clean-up."""

import asyncio
import sys

import aiodocker

import harness  # noqa: F401


async def main() -> None:
    async with aiodocker.Docker() as client:
        container = await client.containers.run({"Image": sys.argv[1], "Cmd": ["true"]})
        try:
            await container.wait()
        finally:
            await container.delete(force=True)


asyncio.run(main())
