"""Watches what each module does while it is imported, and which others it needs.

A cold run does so to learn what may be imported ahead, and the warm process to be sure of it.
A trap is something that a module must do anew in each run. docs/warm-starts.md lists them.
"""

import _signal
import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Optional

bootstrap = sys.modules["_frozen_importlib"]
getcwd, getsignal = os.getcwdb, _signal.getsignal
STANDARD = os.path.dirname(os.__file__) + "/"
# The working folder is dealt with as a variable of this name.
CWD = b""
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT

EVENTS = {
    event: trap
    for trap, events in {
        "thread": "_thread.start_new_thread _thread.start_joinable_thread",
        "process": "subprocess.Popen os.fork os.forkpty os.posix_spawn os.system os.exec",
        "connection": "socket.connect socket.sendto socket.sendmsg socket.getaddrinfo "
        "socket.gethostbyname http.client.send",
        "file": "open os.mkdir os.remove os.rename os.rmdir os.link os.symlink",
        "state": "os.chdir sys.addaudithook sys.settrace sys.setprofile resource.setrlimit",
    }.items()
    for event in events.split()
}
# These parts of the standard library ask the system about itself, in ways that look like traps.
ENQUIRERS = tuple(STANDARD + name for name in ("ctypes/util.py", "platform.py", "uuid.py"))
# Their BLAS stops its threads before a fork, and starts them again when it needs them.
FORK_SAFE_THREADS = ("numpy", "scipy")
# numpy's generator is seeded again in each run, and rich numbers the links that it prints.
HARMLESS_DRAWS = ("numpy.random", "rich.style")
SIGNALS = [getattr(_signal, "SIG" + name) for name in "INT TERM HUP QUIT ALRM CHLD USR1".split()]
# Without SIGWINCH, which readline takes, and the C library's own.
SIGNAL_BITS = (1 << 31) - 1 & ~(1 << _signal.SIGWINCH - 1)


def read(path: str) -> bytes:
    fd = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(fd, 65536), b""))
    finally:
        os.close(fd)


def variables() -> dict[bytes, bytes]:
    try:
        return {**os.environ._data, CWD: getcwd()}
    except OSError:
        return dict(os.environ._data)


def descriptors(pid: object = "self") -> dict[int, str]:
    found = {}
    for name in os.listdir(f"/proc/{pid}/fd"):
        try:
            found[int(name)] = os.readlink(f"/proc/{pid}/fd/{name}")
        except FileNotFoundError:
            pass
    return found


def is_for_mapping(module: "Module", path: str) -> bool:
    """From Python 3.14, libffi opens its own file at once, to map code from. Runs may share it."""
    return module.name == "_ctypes" and os.path.isfile(path)


def probe() -> dict[str, object]:
    """The state of the process, by the trap that a change of it is."""
    status = read("/proc/thread-self/status")

    def field(name: bytes) -> bytes:
        return status.partition(b"\n" + name + b":")[2].partition(b"\n")[0] or b"0"

    generator = getattr(sys.modules.get("random"), "_inst", None)
    masks = [int(field(name), 16) & SIGNAL_BITS for name in (b"SigCgt", b"SigIgn", b"SigBlk")]
    return {
        "thread": int(field(b"Threads")),
        "signal": (masks, [id(getsignal(each)) for each in SIGNALS], _signal.getitimer(0)[0] > 0),
        "state": (field(b"Umask"), tuple(sys.path), id(sys.stdout), id(sys.stderr)),
        "random": generator and generator.getstate(),
    }


def is_called_from(fits: "Callable[[Any], bool]") -> bool:
    """Whether code that fits stands between here and the module that is being imported."""
    frame = sys._getframe(1)
    while frame and frame.f_code.co_name != "<module>":
        if fits(frame.f_code):
            return True
        frame = frame.f_back
    return False


class Module:
    def __init__(self, spec: "Any") -> None:
        places = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
        installed = ["/site-packages/" in place or "/dist-packages/" in place for place in places]
        self.name = spec.name
        self.places = places
        self.standard = not any(installed) and all(each.startswith(STANDARD) for each in places)
        self.own = not self.standard and not all(installed)
        self.may_draw = self.standard or self.name.startswith(HARMLESS_DRAWS)
        self.drawn = []  # random bytes
        self.trap = "own" if self.own else ""
        self.needs = set()
        self.reads = set()
        self.setting = None  # the variables, sys.path and sys.argv at its start
        self.loaded = False
        self.cost = 0.0


class Watch:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.modules = {}
        self.stacks = {}  # by thread: the modules that it is importing
        self.written = set()
        self.seen_descriptors = set()
        self.undo = []
        self.state = probe()

    def patch(self, owner: object, name: str, wrapper: "Callable[..., Any]") -> None:
        """Has the wrapper called in a function's place, with that function first."""
        real = getattr(owner, name)

        def call(*args: object, **options: object) -> object:
            return wrapper(real, *args, **options)

        # A built-in function that is put in a class does not become a method.
        bindable = isinstance(real, type(call))
        setattr(owner, name, call if bindable else call.__call__)
        self.undo.append((owner, name, real, getattr(owner, name)))

    def start(self) -> None:
        self.patch(bootstrap, "_load_unlocked", self.load)
        self.patch(type(os.environ), "__getitem__", self.get_variable)
        self.hook = type("Hook", (), {"__call__": self.audit})
        sys.addaudithook(self.hook())

    def stop(self) -> None:
        self.hook.__call__ = slice  # a hook cannot be removed, and this takes any arguments
        for owner, name, real, ours in reversed(self.undo):
            if getattr(owner, name) is ours:
                setattr(owner, name, real)
        self.undo.clear()

    def current(self) -> "Optional[Module]":
        stack = self.stacks.get(_thread.get_ident())
        return stack[-1] if stack else None

    def blame(self, module: Module, trap: str) -> None:
        module.trap = module.trap or trap

    def note_read(self, module: Module, name: bytes) -> None:
        module.reads.add(name)

    def look(self) -> None:
        before, self.state = self.state, probe()
        module = self.current()
        for trap, now in self.state.items() if module else ():
            if trap == "thread":
                sprung = now > before[trap] and not module.name.startswith(FORK_SAFE_THREADS)
            else:
                sprung = now != before[trap] and not (trap == "random" and module.may_draw)
            if sprung:
                self.blame(module, trap)

    def enter(self, module: Module, spec: "Any") -> None:
        self.modules[module.name] = module

    def leave(self, module: Module, made: object) -> None:
        module.loaded = True

    def load(self, real: "Callable[[Any], Any]", spec: "Any") -> object:
        self.look()
        module = Module(spec)
        self.enter(module, spec)
        # Its cache would hide the next module's use of TMPDIR.
        tempfile = sys.modules.get("tempfile")
        if getattr(tempfile, "tempdir", None) == self.folder + "/tmp" and not module.own:
            tempfile.tempdir = None
        held = descriptors().items()
        stack = self.stacks.setdefault(_thread.get_ident(), [])
        stack.append(module)
        try:
            made = real(spec)
            self.leave(module, made)
            return made
        finally:
            self.look()
            stack.pop()
            opened = descriptors().items() - held - self.seen_descriptors
            self.seen_descriptors |= opened
            if any(not is_for_mapping(module, path) for _, path in opened):
                self.blame(module, "descriptor")

    def get_variable(self, real: "Callable[..., Any]", environ: "Any", name: "Any") -> object:
        module = self.current()
        if module and not module.standard and isinstance(name, (str, bytes)):
            if not is_called_from(lambda code: code.co_name == "getproxies_environment"):
                self.note_read(module, os.fsencode(name))
        return real(environ, name)

    def audit(self, event: str, args: "tuple[Any, ...]") -> None:
        trap = EVENTS.get(event)
        if not trap:
            return
        module = self.current()
        if trap == "file" and not self.is_file_trap(module, event, args):
            return
        # Our own hook writes a stack to its journal before a call, which is the real trap.
        excused = (*ENQUIRERS, "<reapcheck>") if trap == "file" else ENQUIRERS
        if module and not is_called_from(lambda code: code.co_filename in excused):
            self.blame(module, trap)

    def is_file_trap(self, module: "Optional[Module]", event: str, args: "tuple[Any, ...]") -> bool:
        if isinstance(args[0], int):
            return False
        path = os.fsdecode(args[0])
        if "__pycache__" in path or path.startswith(sys.pycache_prefix or "\0"):
            return False
        if not path.startswith("/"):
            path = os.path.join(os.fsdecode(variables().get(CWD, b"")), path)
            if module and not module.standard:
                self.note_read(module, CWD)
        if event == "open" and not args[2] & WRITING:
            return path in self.written or path.startswith(self.folder + "/")
        if path == os.devnull or (event == "os.mkdir" and os.path.isdir(path)):
            return False
        self.written.add(path)
        return True
