"""What reapcheck adds to a Python under test, which finds this first on its PYTHONPATH.

It and its parts are built into the command. They run in any Python 3, and import only what is
already loaded or built in.
"""

import os
import sys

# Each may import those before it. A run has only the ones that it needs.
PARTS = ("patching", "exits", "frames", "stacks")
home = os.path.dirname(__file__)


def load(part: str) -> None:
    """Under a name that is no file's, so that tools such as coverage.py pass it over."""
    name, path = "_reapcheck_" + part, os.path.join(home, part + ".py")
    if name not in sys.modules and os.path.exists(path):
        module = sys.modules[name] = type(sys)(name)
        with open(path, "rb") as file:
            exec(compile(file.read(), "<reapcheck>", "exec"), vars(module))


def hand_over() -> None:
    """Leaves sys.path as it would have been, and loads the sitecustomize that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != home]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


for part in PARTS:
    load(part)
hand_over()
