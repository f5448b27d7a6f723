import asyncio

from autogen_core import CancellationToken
from autogen_core.code_executor import CodeBlock
from autogen_ext.code_executors.docker import DockerCommandLineCodeExecutor


async def main():
    async with DockerCommandLineCodeExecutor(work_dir="coding") as executor:
        blocks = [CodeBlock(language="python", code="print(6 * 7)")]
        print(await executor.execute_code_blocks(blocks, CancellationToken()))


asyncio.run(main())
