"""Spares a warm run the taking apart of the modules that it was given, where nothing hangs on it.

That would write to every page of the warm process, and can cost more than the run. The run's own
modules are always taken apart, after its threads and its exit handlers.
"""

import atexit
import gc
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What these do when an object goes is to warn, or to close what an exit closes anyway.
HARMLESS = tuple(
    name + "."
    for name in """
    _reapcheck_exits _reapcheck_frames
    _weakrefset abc aiohttp anthropic asyncio.base_events asyncio.events asyncio.futures
    asyncio.selector_events asyncio.sslproto asyncio.streams asyncio.tasks
    concurrent.futures.thread functools httpx importlib._bootstrap _frozen_importlib logging openai
    redis subprocess threading _threading_local warm_exit weakref zipfile
    """.split()
)
FILES = ("BufferedWriter", "BufferedRandom")
FRAMES = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}


def matters(function: object) -> bool:
    """Whether it is Python code that may clean something up."""
    function = getattr(function, "__func__", function)
    return hasattr(function, "__code__") and not f"{function.__module__}.".startswith(HARMLESS)


def acts_when_freed(thing: "Any", kind: str) -> bool:
    if kind in FRAMES:
        frame = getattr(thing, FRAMES[kind])
        return frame is not None and not f"{frame.f_globals.get('__name__')}.".startswith(HARMLESS)
    if kind in FILES:
        return not thing.closed and thing.fileno() > 2
    return matters(thing.__callback__)


def has_finalizers() -> bool:
    """Whether the end of any object that is not frozen could be noticed from outside."""
    things = gc.get_objects()
    suspects = {}
    for kind in set(map(type, things)):
        if any(matters(vars(base).get("__del__")) for base in kind.__mro__):
            return True
        if kind.__name__ in (*FRAMES, *FILES, "ReferenceType", "weakref"):
            suspects[kind] = kind.__name__
    try:
        return any(
            acts_when_freed(each, suspects[type(each)]) for each in things if type(each) in suspects
        )
    except (AttributeError, OSError, ValueError):
        return True


class Exit:
    """Acts when atexit lets go of it, which is after all the handlers."""

    called = False

    def __init__(self, kept: "list[object]", shown: "list[str]", thorough: bool) -> None:
        self.kept, self.shown, self.thorough = kept, shown, thorough

    def __call__(self) -> None:
        self.called = True

    def __del__(self) -> None:
        if not self.called or self.thorough or has_finalizers():
            self.kept.clear()
            gc.unfreeze()
            return
        for name in self.shown:
            sys.modules.pop(name, None)


def freeze(kept: "list[object]", shown: "list[str]") -> None:
    """`kept` holds the modules, and is never freed. `shown` will name those that a run imports."""
    atexit.register(Exit(kept, shown, has_finalizers()))
    gc.freeze()
