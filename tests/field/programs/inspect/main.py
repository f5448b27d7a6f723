import sys

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver
from inspect_ai.util import sandbox


@solver
def list_files():
    async def solve(state, generate):
        print((await sandbox().exec(["ls"])).stdout)
        return state

    return solve


task = inspect_ai.Task(dataset=[Sample(input="List them.")], solver=list_files(), sandbox="docker")
(log,) = inspect_ai.eval(task, model="mockllm/model", display="plain")
sys.exit(log.status != "success")
