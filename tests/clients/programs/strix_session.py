"""Brings one Strix sandbox up and down, with Strix's own functions. Run it under reapcheck."""

import asyncio
import gc
import os
import sys

from harness import checkpoint, stay_inside_the_run

stay_inside_the_run()
os.environ.update(
    STRIX_TELEMETRY="0", OPENAI_AGENTS_DISABLE_TRACING="1", LITELLM_LOCAL_MODEL_COST_MAP="True"
)

# Most of a run goes into this import, and much of that into collecting among its objects.
gc.disable()
from strix.runtime.session_manager import cleanup, create_or_reuse  # noqa: E402

gc.freeze()
gc.enable()

IMAGE = "ghcr.io/usestrix/strix-sandbox:1.3.0"


async def main() -> None:
    try:
        bundle = await create_or_reuse("scan", image=IMAGE, local_sources=[])
        caido = bundle["caido_client"]
        if hasattr(caido, "get"):  # Newer releases log in behind a handle.
            caido = await caido.get()
        print("projects:", *(project.name for project in await caido.project.list()))
    finally:
        await cleanup("scan")
    if "--checkpoint" in sys.argv:
        checkpoint()


asyncio.run(main())
