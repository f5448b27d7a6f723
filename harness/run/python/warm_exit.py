"""Spares a warm run the taking apart of its interpreter, where nothing can hang on that.

That would write to every page of the warm process, and can cost ten times the run. Threads and
exit handlers come before it, and are not affected.
"""

import _signal
import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Optional

# The latest Python that is known to ask SystemExit for its code as this expects.
LATEST = (3, 13)
# What these do when an object goes is to warn, or to close what an exit closes anyway.
HARMLESS = tuple(
    name + "."
    for name in """
    _frozen_importlib _reapcheck_exits _reapcheck_frames _threading_local _weakrefset aiohttp
    anthropic asyncio.base_events asyncio.events asyncio.futures asyncio.selector_events
    asyncio.sslproto asyncio.streams asyncio.tasks concurrent.futures.thread httpx
    importlib._bootstrap importlib._common importlib.resources
    logging openai redis subprocess threading warm_exit weakref zipfile
    """.split()
)
FILES = ("BufferedWriter", "BufferedRandom")
FRAMES = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}
# The program may put mocks in the places of these.
exit_now, kill, getpid = os._exit, os.kill, os.getpid


def matters(function: object) -> bool:
    """Whether it is Python code that may clean something up."""
    function = getattr(function, "__func__", function)
    return hasattr(function, "__code__") and not f"{function.__module__}.".startswith(HARMLESS)


def acts_when_freed(thing: "Any", kind: str) -> bool:
    if kind in FILES:
        return not thing.closed and thing.fileno() > 2
    if kind not in FRAMES:
        return matters(thing.__callback__)
    frame = getattr(thing, FRAMES[kind])
    # One that is still at its first line has no `finally` pending.
    started = frame and frame.f_lineno != frame.f_code.co_firstlineno
    return bool(started) and not f"{frame.f_globals.get('__name__')}.".startswith(HARMLESS)


def has_finalizers() -> bool:
    """Whether the end of any object that is not frozen could be noticed from outside."""
    things = gc.get_objects()
    suspects = {}
    try:
        for kind in set(map(type, things)):
            if matters(getattr(kind, "__del__", None)):
                return True
            if kind.__name__ in (*FRAMES, *FILES, "ReferenceType", "weakref"):
                suspects[kind] = kind.__name__
        return any(
            acts_when_freed(each, suspects[type(each)]) for each in things if type(each) in suspects
        )
    except Exception:
        return True


def is_outermost() -> bool:
    """Whether the caller was called by the interpreter, with no Python code running."""
    return sys._getframe(1).f_back is None


class Ending:
    def __init__(self, ctypes: "Any") -> None:
        self.thorough = sys.version_info[:2] > LATEST or has_finalizers()
        self.codes = []
        self.program_froze = False
        self.flush_c_streams = ctypes.CDLL(None).fflush
        if not self.thorough:
            self.watch_code(ctypes)
        real_freeze = gc.freeze

        def freeze() -> None:
            self.thorough = self.thorough or has_finalizers()
            self.program_froze = True
            real_freeze()

        gc.freeze = freeze
        real_freeze()

    def watch_code(self, ctypes: "Any") -> None:
        """No Python code is told the status, but the interpreter takes it from this attribute."""
        real = SystemExit.code

        def get(error: SystemExit) -> object:
            if is_outermost():
                self.codes.append(real.__get__(error))
            return real.__get__(error)

        gc.get_referents(vars(SystemExit))[0]["code"] = property(get, real.__set__, real.__delete__)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(SystemExit))

    def status(self) -> "Optional[int]":
        """Minus the signal for one that it is to die of, and None if there is any doubt."""
        trace, kind = getattr(sys, "last_traceback", None), getattr(sys, "last_type", None)
        if self.codes:
            code = 0 if self.codes[0] is None else self.codes[0]
            return 1 if not isinstance(code, int) else code if 0 <= code < 256 else None
        if not kind:
            return 0
        if not trace or trace.tb_frame.f_globals.get("__name__") not in ("__main__", "runpy"):
            return None
        if issubclass(kind, KeyboardInterrupt):
            return -_signal.SIGINT if kind is KeyboardInterrupt else None
        return 1

    def hurry(self) -> None:
        """Returns if it cannot."""
        status = None if self.thorough or has_finalizers() else self.status()
        if status is None:
            return
        try:
            for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
                if stream and not stream.closed:
                    stream.flush()
        except Exception:
            return
        self.flush_c_streams(None)
        if status < 0:
            _signal.signal(-status, _signal.SIG_DFL)
            kill(getpid(), -status)
            return
        exit_now(status)


class LastHandler:
    """Acts when atexit lets go of it, which is after all the handlers."""

    called = False

    def __init__(self, ending: Ending) -> None:
        self.ending = ending

    def __call__(self) -> None:
        self.called = True

    def __del__(self) -> None:
        if self.called and is_outermost():
            self.ending.hurry()
        if not self.ending.program_froze:
            gc.unfreeze()


def prepare() -> None:
    """Before Python 3.12, the SystemExit of sys.exit may never become an object."""

    def exit(code: object = None, /) -> "NoReturn":
        raise SystemExit(code)

    if sys.version_info < (3, 12):
        sys.exit = exit.__call__  # which, like the real one, does not become a method in a class


def freeze(ctypes: "Any") -> None:
    """Keeps the collector off the pages of all that exists now, until a run's end."""
    atexit.register(LastHandler(Ending(ctypes)))
