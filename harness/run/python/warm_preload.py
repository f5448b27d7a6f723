"""Imports ahead what a cold run has shown to be free of traps, and keeps it out of sight.

The imports are made in steps, each with the variables and the path that the cold run had then.
When a run imports a module of a step, that step and those before it appear in sys.modules, and
what they did at their import is done then: exit handlers, variables and output.
"""

import _thread
import atexit
import os
import sys

from warm_watch import CWD, Module, Watch, bootstrap, variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn

MISSING = object()


def put_variables(wanted: "dict[bytes, Any]") -> None:
    for name, value in wanted.items():
        if name != CWD and os.environb.get(name) != value:
            if value is None:
                del os.environb[name]
            else:
                os.environb[name] = value


def changes(before: "dict[bytes, bytes]", after: "dict[bytes, bytes]") -> "dict[bytes, Any]":
    names = before.keys() | after.keys()
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def shared_part(path: "list[Any]", folder: str, first: "dict[bytes, bytes]") -> "list[str]":
    """The entries of sys.path that are the same in every run."""
    own = (folder + "/", os.fsdecode(first.get(CWD, b"")).rstrip("/") + "/")
    return [each for each in map(str, path) if not (each + "/").startswith(own)]


class Step:
    def __init__(self) -> None:
        self.modules = {}
        self.path = None
        self.expected = {}  # the variables that it read
        self.variables = {}  # those that it set
        self.bindings = []  # where its modules stand in the packages of earlier steps
        self.handlers = []  # its calls to atexit
        self.output = {}


class Preload(Watch):
    """`give_up` is called with a module that has sprung a trap here, and the trap."""

    def __init__(
        self, folder: str, lesson: "dict[str, Any]", give_up: "Callable[[str, str], NoReturn]"
    ) -> None:
        super().__init__(folder)
        self.lesson, self.give_up = lesson, give_up
        self.first = variables()
        self.steps = []
        self.step = None  # the one being made
        self.hidden = {}  # the step of each name
        self.lock = _thread.RLock()
        self.cost = 0.0
        self.generators = []  # those that have been seeded from the system
        self.varying = set(changes(lesson["first"][0], self.first))
        self.left = self.sort_out()

    def varies(self, name: bytes, setting: "dict[bytes, bytes]") -> bool:
        value = setting.get(name)
        if value == self.lesson["first"][0].get(name):
            return name in self.varying
        return name == CWD or os.fsencode(self.lesson["folder"]) in (value or b"")

    def sort_out(self) -> "set[str]":
        """The modules with a trap, and all that need them."""
        modules = self.lesson["modules"]
        users = {}
        for name, module in modules.items():
            for read in sorted(module["reads"]):
                if not module["trap"] and self.varies(read, module["setting"][0]):
                    module["trap"] = "environment" if read != CWD else "folder"
            for needed in (*module["needs"], name.rpartition(".")[0]):
                while needed:
                    users.setdefault(needed, []).append(name)
                    needed = needed.rpartition(".")[0]
        left = set()
        pending = [name for name, module in modules.items() if module["trap"]]
        pending += self.lesson["stubs"] - sys.modules.keys()
        while pending:
            name = pending.pop()
            if name not in left:
                left.add(name)
                pending += users.get(name, ())
        return left

    def blame(self, module: Module, trap: str) -> None:
        self.give_up(module.name, trap)

    def note_read(self, module: Module, name: bytes) -> None:
        if self.varies(name, self.setting):
            self.blame(module, "environment")
        self.step.expected[name] = self.before.get(name)

    def enter(self, module: Module, spec: "Any") -> None:
        if module.name in self.left or module.own:
            self.blame(self.current() or module, "depends")
        # The cold run may have seen it read what it cannot be seen to read here.
        for name in self.lesson["modules"].get(module.name, {}).get("reads", ()):
            self.step.expected[name] = self.before.get(name)
        package, _, member = module.name.rpartition(".")
        if package in self.earlier:
            members = getattr(sys.modules.get(package), "__dict__", {})
            self.step.bindings.append([members, member, members.get(member, MISSING)])

    def leave(self, module: Module, made: "Any") -> None:
        if module.name == "random":
            self.patch(made.Random, "seed", self.seed)

    def seed(
        self,
        real: "Callable[..., Any]",
        generator: object,
        a: object = None,
        *rest: "Any",
        **options: "Any",
    ) -> None:
        if a is None:
            self.generators.append(generator)
        real(generator, a, *rest, **options)

    def defer(self, real: "Callable[..., Any]", *args: "Any", **options: "Any") -> object:
        # weakref registers once, for the finalizers of all modules.
        if not self.step or sys._getframe(2).f_globals.get("__name__") == "weakref":
            return real(*args, **options)
        self.step.handlers.append((real, args, options))
        return args[0] if real.__name__ == "register" else None

    def take_step(self, names: "list[str]", setting: "tuple[Any, ...]") -> None:
        step = self.step = Step()
        self.setting, sys.path[:], sys.argv[:] = setting
        own = changes(self.lesson["first"][0], self.setting)
        own = {name: own[name] for name in own if not self.varies(name, self.setting)}
        put_variables({**changes(variables(), self.first), **own})
        self.before, self.earlier = variables(), set(sys.modules)
        for name in names:
            try:
                __import__(name)
            except BaseException:
                self.give_up(name, "failed")
        step.modules = {
            name: each for name, each in sys.modules.items() if name not in self.earlier
        }
        step.variables = changes(self.before, variables())
        for fd, name in enumerate(("stdout", "stderr"), 1):
            getattr(sys, name).flush()
            step.output[name] = os.pread(fd, os.lseek(fd, 0, os.SEEK_CUR), 0)
            os.lseek(fd, 0, os.SEEK_SET)
        self.steps.append(step)
        self.step = None

    def import_all(self, tools: "list[str]") -> None:
        """Standard output and error must be files. `tools` are the caller's own imports."""
        path, argv = list(sys.path), list(sys.argv)
        self.start()
        if "random" in sys.modules:
            self.patch(sys.modules["random"].Random, "seed", self.seed)
        self.patch(atexit, "register", self.defer)
        self.patch(atexit, "unregister", self.defer)
        for name, module in self.lesson["modules"].items():
            if module["loaded"] and name not in self.left and name not in sys.modules:
                self.take_step([name], module["setting"])
                self.steps[-1].path = shared_part(
                    module["setting"][1], self.lesson["folder"], self.lesson["first"][0]
                )
                self.cost += module["cost"]
        self.left = set()
        self.take_step(tools, (self.lesson["first"][0], path, argv))
        self.stop()
        put_variables(changes(variables(), self.first))
        for entry in [entry for entry, finder in sys.path_importer_cache.items() if not finder]:
            del sys.path_importer_cache[entry]
        self.lesson = self.earlier = None

    def hide(self) -> None:
        for step in reversed(self.steps):
            for name in step.modules:
                self.hidden[name] = step
                sys.modules.pop(name, None)
            for binding in reversed(step.bindings):
                swap(binding)

    def offer(self, folder: str, spoil: "Callable[[], NoReturn]") -> None:
        """For a run. `spoil` is called if a module would not have come out the same."""
        real = bootstrap._find_and_load_unlocked
        first = variables()

        def _find_and_load_unlocked(name: str, import_: "Any") -> object:
            with self.lock:
                wanted = self.hidden.get(name)
                if wanted in self.steps:
                    if wanted.path not in (None, shared_part(sys.path, folder, first)):
                        spoil()
                    for step in self.steps[: self.steps.index(wanted) + 1]:
                        self.show(step, spoil)
            if wanted and name in sys.modules:
                return sys.modules[name]
            return real(name, import_)

        # Warnings and tracebacks pass over the frames of that file.
        code = _find_and_load_unlocked.__code__
        _find_and_load_unlocked.__code__ = code.replace(co_filename=real.__code__.co_filename)
        bootstrap._find_and_load_unlocked = _find_and_load_unlocked

    def show(self, step: Step, spoil: "Callable[[], NoReturn]") -> None:
        now = variables() if step.expected else {}
        if any(now.get(name) != value for name, value in step.expected.items()):
            spoil()
        for name in step.modules.keys() & sys.modules.keys():
            if sys.modules[name] is not step.modules[name]:
                spoil()
        self.steps.remove(step)
        for binding in step.bindings:
            swap(binding)
        sys.modules.update(step.modules)
        step.modules, step.bindings = {}, []
        put_variables(step.variables)
        while step.handlers:
            function, args, options = step.handlers.pop(0)
            function(*args, **options)
        for name, output in step.output.items():
            if output:
                print(output.decode(errors="replace"), end="", file=getattr(sys, name))


def swap(binding: "list[Any]") -> None:
    members, name, value = binding
    binding[2] = members.pop(name, MISSING)
    if value is not MISSING:
        members[name] = value
