"""The stack of the running code, carried on through whatever handed it to a task or a thread.

A stack is a list of (code, line), innermost first. No frame is kept, since that would keep the
program's objects alive, and no local variable is read.
"""

import os
import sys
from _thread import get_ident
from _weakref import ref

from _reapcheck_patching import after_import, hide_frame, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_FRAMES = 150
# Their threads go on to do the work of other callers than the one who started them.
POOLS = ("concurrent", "multiprocessing", "anyio", "trio")
# Newer Pythons have no frames for these.
INLINED = ("<listcomp>", "<dictcomp>", "<setcomp>")

try:
    start_folder = os.getcwd()
except OSError:
    start_folder = ""
library = os.path.dirname(getattr(os, "__file__", "<")) + "/"
getframe, read_file = sys._getframe, open

paths = {}  # by co_filename; "" for a file of the runtime
names = {}  # by file, first line and name
coroutines = {}  # by the id of a task's outermost frame: its coroutine, weakly, and its origin
work = {}  # by thread: the origin of what it does for a pool
threads = {}  # threading's own table, once that is imported


def path_of(filename: str) -> str:
    top = filename[len(library) :].partition("/")[0] if filename.startswith(library) else None
    if filename.startswith(("<frozen ", "<reapcheck>")) or (top and not top.endswith("-packages")):
        path = ""
    elif filename.startswith(("/", "<")):
        path = filename
    else:
        path = start_folder + "/" + filename
    paths[filename] = path = path.replace("\t", "?").replace("\n", "?")
    return path


def capture() -> "list[Any]":
    stack, frame = [], getframe(1)
    while frame:
        code = frame.f_code
        path = paths.get(code.co_filename)
        if path or (path is None and path_of(code.co_filename)):
            stack.append((code, frame.f_lineno))
        task = coroutines.get(id(frame))
        if task and getattr(task[0](), "cr_frame", None) is frame:
            return (stack + task[1])[:MOST_FRAMES]
        frame = frame.f_back
    origin = work.get(get_ident()) or getattr(threads.get(get_ident()), "_reapcheck_origin", [])
    return (stack + origin)[:MOST_FRAMES]


def qualify(code: "Any", path: str) -> str:
    """What co_qualname says from Python 3.11 on, here read from the source's indentation."""
    try:
        with read_file(path, encoding="utf-8", errors="replace") as file:
            lines = file.readlines()[: code.co_firstlineno]
    except OSError:
        lines = []
    name, depth = code.co_name, None
    for line in reversed(lines):
        text = line.lstrip()
        indent = len(line) - len(text)
        if not text or text[0] in "#)" or (depth is not None and indent >= depth):
            continue
        words = text.replace("async ", "", 1).replace("(", " ").replace(":", " ").split()
        if depth is not None and len(words) > 1 and words[0] in ("class", "def"):
            name = words[1] + "." + name
        depth = indent
    return name


def spell(stack: "list[Any]") -> str:
    """The FRAME fields of a record: see stack/journal.h."""
    fields = []
    for code, line in stack:
        key = (code.co_filename, code.co_firstlineno, code.co_name)
        path = paths[code.co_filename]
        if key not in names:
            name = getattr(code, "co_qualname", None) or qualify(code, path)
            names[key] = "".join(name.replace("<locals>.", "").split())
        if code.co_name not in INLINED:
            fields += (str(line), names[key], path)
    return "\t".join(fields)


def adopt(coroutine: "Any") -> None:
    """Notes where a coroutine is handed to a loop, unless that has been noted."""
    frame = getattr(coroutine, "cr_frame", None)
    key = id(frame)
    if frame is None or (key in coroutines and coroutines[key][0]() is coroutine):
        return

    def forget(dead: object, table: "Any" = coroutines) -> None:
        if table.get(key, (None,))[0] is dead:
            table.pop(key, None)

    if type(coroutine).__weakrefoffset__:
        coroutines[key] = (ref(coroutine, forget), capture())


def adopting(real: "Any") -> "Any":
    def start(*args: "Any", **options: "Any") -> "Any":
        for each in args + (options.get("coro"),):
            if type(each).__name__ == "coroutine":
                adopt(each)
        try:
            return real(*args, **options)
        except BaseException as error:
            hide_frame(error)
            raise

    return start


def remembering(real: "Any") -> "Any":
    def make_work(self: "Any", *args: "Any", **options: "Any") -> None:
        self._reapcheck_origin = capture()
        real(self, *args, **options)

    return make_work


def starting(real: "Any") -> "Any":
    def start(self: "Any") -> None:
        target = vars(self).get("_target")
        owner = target if type(target) is type(start) else type(self)
        if str(owner.__module__).partition(".")[0] not in POOLS:
            vars(self)["_reapcheck_origin"] = capture()
        real(self)

    return start


def working(real: "Any") -> "Any":
    def run(self: "Any", *args: "Any") -> "Any":
        work[get_ident()] = getattr(self, "_reapcheck_origin", None)
        try:
            return real(self, *args)
        finally:
            work.pop(get_ident(), None)
            self = None  # a failure's traceback leads here, and the item leads to the failure

    return run


def watch_threads(module: "Any") -> None:
    global threads
    threads = getattr(module, "_active", threads)
    wrap(module, "Thread.start", starting)


def watch_pools(module: "Any") -> None:
    wrap(module, "_WorkItem.__init__", remembering)
    wrap(module, "_WorkItem.run", working)


after_import("threading", watch_threads)
after_import("concurrent.futures.thread", watch_pools)
after_import("asyncio.base_events", lambda it: wrap(it, "BaseEventLoop.create_task", adopting))
after_import("asyncio.tasks", lambda it: wrap(it, "run_coroutine_threadsafe", adopting))
