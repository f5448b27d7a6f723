"""Notes, in a cold run, what each module needs and which traps it has. That is the lesson."""

import _thread
import atexit
import builtins
import marshal
import os
import sys
import time

from warm_watch import CWD, Module, Watch, bootstrap, read, variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

getpid = os.getpid
FUNCTION_FLAG = 1
# They change the standard library under every module that comes after them.
PATCHERS = ("gevent.monkey", "eventlet.patcher")


class Learner(Watch):
    """It also leaves wrappers in the modules' hands, which the warm process must not do."""

    def start(self) -> None:
        super().start()
        self.first = self.setting = (variables(), list(sys.path), list(sys.argv))
        self.known = set(sys.modules)
        self.finders = set(map(id, sys.meta_path))
        self.stubs = set()  # what the program has put in sys.modules by itself
        self.rewriters = set()  # the packages whose finders it has installed
        self.patch(builtins, "__import__", self.import_statement)
        self.patch(bootstrap, "_gcd_import", self.import_module)
        for name in ("getcwd", "getcwdb"):
            self.patch(os, name, self.get_folder)
        self.patch(os, "urandom", self.draw)
        self.trap_calls(os, "getpid", "pid")
        for name in "time time_ns monotonic monotonic_ns perf_counter strftime".split():
            self.trap_calls(time, name, "time")
        # Older Pythons have no audit event for it, and a brief thread ends before it is counted.
        self.patch(_thread, "start_new_thread", self.start_thread)
        if hasattr(sys.modules.get("threading"), "_start_new_thread"):
            self.patch(sys.modules["threading"], "_start_new_thread", self.start_thread)

    def start_thread(self, real: "Callable[..., int]", *args: object) -> int:
        self.audit("_thread.start_new_thread", args)
        return real(*args)

    def trap_calls(self, owner: object, name: str, trap: str) -> None:
        def call(real: "Callable[..., Any]", *args: object, **options: object) -> object:
            module = self.current()
            # Loggers and caches ask all the time, in their functions, and no harm comes of it.
            if (
                module
                and not module.standard
                and not sys._getframe(2).f_code.co_flags & FUNCTION_FLAG
            ):
                self.blame(module, trap)
            return real(*args, **options)

        self.patch(owner, name, call)

    def draw(self, real: "Callable[[int], bytes]", size: int) -> bytes:
        drawn, module = real(size), self.current()
        if module and not module.may_draw:
            module.drawn.append(drawn)
        return drawn

    def get_folder(self, real: "Callable[[], Any]") -> object:
        module = self.current()
        if module and not module.standard:
            self.note_read(module, CWD)
        return real()

    def audit(self, event: str, args: "tuple[Any, ...]") -> None:
        if event != "exec":
            return super().audit(event, args)
        # datetime's methods cannot be wrapped.
        names, module = set(getattr(args[0], "co_names", ())), self.current()
        if module and not module.standard and "datetime" in names and names & {"now", "utcnow"}:
            self.blame(module, "time")

    def import_module(self, real: "Any", name: str, package: "Any" = None, level: int = 0) -> "Any":
        made = real(name, package, level)
        module = self.current()
        if module:
            module.needs.add(bootstrap._resolve_name(name, package, level) if level else name)
        return made

    def import_statement(self, real: "Any", name: str, *args: "Any", **options: "Any") -> "Any":
        made = real(name, *args, **options)
        module = self.current()
        if module:
            members = args[2] if len(args) > 2 else options.get("fromlist")
            level = args[3] if len(args) > 3 else options.get("level")
            name = getattr(made, "__name__", name) if level else name
            if members and "*" in members:
                members = getattr(made, "__dict__", {}).get("__all__")
            module.needs.add(name)
            module.needs.update(f"{name}.{member}" for member in members or ())
        return made

    def enter(self, module: Module, spec: "Any") -> None:
        outer = self.current()
        if outer:
            outer.needs.add(module.name)
        if not outer or outer.own:
            self.stubs |= sys.modules.keys() - self.known - self.modules.keys()
            added = [each for each in sys.meta_path if id(each) not in self.finders]
            self.rewriters |= {package_of(each) for each in added} - {"_frozen_importlib_external"}
        setting = (variables(), list(sys.path), list(sys.argv))
        module.setting = self.setting = self.setting if setting == self.setting else setting
        module.cost = -time.thread_time()
        if any(place.startswith(self.folder + "/") for place in module.places):
            self.blame(module, "own")
        if package_of(spec.loader) in self.rewriters:
            self.blame(module, "rewritten")
        if module.name in self.modules and self.modules[module.name].loaded:
            self.blame(module, "reloaded")
        super().enter(module, spec)

    def leave(self, module: Module, made: object) -> None:
        super().leave(module, made)
        module.cost += time.thread_time()
        values = list(getattr(made, "__dict__", {}).values())
        # Bytes that are kept as they came are a key or a salt, which runs may share.
        if set(map(id, module.drawn)).difference(map(id, values)):
            self.blame(module, "random")
        module.drawn = []
        # It may have taken something that the program had put into another module.
        for value in values:
            maker = value if type(value) in (type, type(read)) else type(value)
            home = type.__getattribute__(maker, "__module__") if isinstance(maker, type) else None
            home = home or maker.__module__
            if home in ("__main__", "unittest.mock") and not module.standard:
                self.blame(module, "patched")
            elif isinstance(home, str) and getattr(self.modules.get(home), "own", False):
                module.needs.add(home)
        stack = self.stacks[_thread.get_ident()]
        if not module.own and (len(stack) < 2 or stack[-2].own):
            self.known = set(sys.modules)
            self.finders = set(map(id, sys.meta_path))

    def lesson(self) -> "dict[str, Any]":
        modules = {name: vars(module) for name, module in self.modules.copy().items()}
        for name in PATCHERS:
            if name in modules:
                modules = {name: {**modules[name], "trap": "state"}}
        return {
            "folder": self.folder,
            "first": self.first,
            "modules": modules,
            "stubs": self.stubs,
            "retries": 0,
        }


def package_of(thing: object) -> str:
    return (thing if isinstance(thing, type) else type(thing)).__module__.partition(".")[0]


def learn(home: str) -> None:
    learner = Learner(os.path.dirname(home))
    pid = getpid()

    def write_lesson() -> None:
        if getpid() == pid:
            with open(home + "/note", "wb") as note:
                marshal.dump(learner.lesson(), note)

    atexit.register(write_lesson)
    learner.start()
