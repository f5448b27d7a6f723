"""aiodocker's containers.run, with the clean-up that a careful caller would write."""

import asyncio

import aiodocker
import harness  # noqa: F401


async def main() -> None:
    async with aiodocker.Docker() as client:
        container = await client.containers.run({"Image": "alpine", "Cmd": ["true"]})
        try:
            await container.wait()
        finally:
            await container.delete(force=True)


asyncio.run(main())
