import asyncio
from contextlib import suppress

import aiodocker
import pytest


async def unshielded(container):
    await container.delete(force=True)


async def shielded(container):
    delete = asyncio.create_task(container.delete(force=True))
    while not delete.done():
        with suppress(asyncio.CancelledError):
            await asyncio.shield(delete)


async def scan(docker, teardown, started):
    container = await docker.containers.run({"Image": "sandbox"})
    try:
        started.set()
        await container.wait()
    finally:
        await teardown(container)


async def cancel_twice(reapcheck, teardown):
    async with aiodocker.Docker() as docker:
        started = asyncio.Event()
        task = asyncio.create_task(scan(docker, teardown, started))
        await asyncio.wait_for(started.wait(), 60)
        task.cancel()
        await asyncio.to_thread(reapcheck, "GET", "parked?call=container.delete&timeout=60s")
        task.cancel()
        await docker.version()  # a round trip, so that the cancel is delivered first
        reapcheck("POST", "events/go")
        with pytest.raises(asyncio.CancelledError):
            await task


@pytest.mark.parametrize(("teardown", "verdict"), [(unshielded, "leak"), (shielded, "clean")])
def test_a_second_cancel(reapcheck, teardown, verdict):
    reapcheck("POST", "rules", rules="container.delete: wait event:go, abandon")
    asyncio.run(cancel_twice(reapcheck, teardown))
    run = reapcheck("POST", "verdict")
    assert run["verdict"] == verdict, run["text"]
