"""Makes a fork of the warm process into what its stand-in is. What cannot be done raises."""

import os
import sys

from warm_preload import changes, put_variables
from warm_watch import descriptors, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What it uses besides, which the warm process imports once the program's own imports are made.
TOOLS = ["_socket", "_struct", "ctypes"]
PR_SET_NO_NEW_PRIVS = 38
CAPABILITY_VERSION = 0x20080522
CONFIG_BYTES = 512


def first_variables(pid: object) -> dict[bytes, bytes]:
    entries = read(f"/proc/{pid}/environ").split(b"\0")
    return dict(entry.split(b"=", 1) for entry in reversed(entries) if b"=" in entry[1:])


def namespace(pid: object, kind: str) -> object:
    path = f"/proc/{pid}/ns/{kind}"
    return os.path.exists(path) and os.readlink(path)


class Takeover:
    """It is made in the warm process, and used in a fork."""

    def __init__(self, home: str, own: "set[int]") -> None:
        """`own` are the descriptors that no stand-in has."""
        self.home = home
        self.command = read("/proc/self/cmdline")
        self.variables = first_variables("self")
        self.cwd = os.getcwd()
        self.sockets, self.struct, self.c = map(sys.modules.get, TOOLS)
        self.libc = self.c.CDLL(None, use_errno=True)
        self.held = {fd: path for fd, path in descriptors().items() if fd not in own}

    def call(self, name: str, *numbers: "Any") -> int:
        args = [self.c.c_long(each) if isinstance(each, int) else each for each in numbers]
        outcome = getattr(self.libc, name)(*args)
        if outcome < 0:
            raise OSError(self.c.get_errno(), name)
        return outcome

    def take_place_of(self, pid: int, folder: str) -> None:
        """Takes on the variables, output, namespaces and working folder of the stand-in."""
        theirs = first_variables(pid)
        if b"REAPCHECK_WARM" in theirs and read(f"/proc/{pid}/cmdline") != self.command:
            raise ValueError("the launcher has made another command")
        put_variables(
            changes(without_hook(self.variables, self.home), without_hook(theirs, folder + "/warm"))
        )
        held = descriptors(pid)
        for fd in held.keys() | self.held.keys():
            if fd in (1, 2) and held[fd].startswith("pipe:"):
                opened = os.open(f"/proc/{pid}/fd/{fd}", os.O_WRONLY)
                os.dup2(opened, fd)
                os.close(opened)
            elif held.get(fd) != self.held.get(fd) or (fd in (1, 2) and held[fd] != os.devnull):
                raise ValueError("the launcher has opened a file")
        if any(namespace(pid, kind) != namespace("self", kind) for kind in ("net", "pid", "ipc")):
            raise ValueError("the launcher has made a namespace")
        cwd = os.open(f"/proc/{pid}/cwd", os.O_PATH)
        kinds = [
            kind for kind in ("user", "mnt") if namespace(pid, kind) != namespace("self", kind)
        ]
        for fd in [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in kinds]:
            self.call("setns", fd, 0)
            os.close(fd)
        if "user" in kinds and os.geteuid() != 0:
            self.call("capset", self.struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24))
        os.fchdir(cwd)
        os.close(cwd)
        if os.getcwd() != self.cwd and sys.argv[0] not in ("-c", "-m") and sys.argv[0][:1] != "/":
            self.move_script()

    def move_script(self) -> None:
        """The interpreter has made the script's path absolute already, with the warm folder."""
        c = self.c
        old = bytes(c.create_unicode_buffer(os.path.join(self.cwd, sys.argv[0])))
        new = c.create_unicode_buffer(os.path.join(os.getcwd(), sys.argv[0]))
        c.pythonapi._Py_GetConfig.restype = c.POINTER(c.c_void_p)
        c.pythonapi.PyMem_RawMalloc.restype = c.c_void_p
        config = c.pythonapi._Py_GetConfig()
        # Which field it is depends on the version, so all are tried, in a way that cannot crash.
        with open("/proc/self/mem", "rb", 0) as memory:
            for at in range(CONFIG_BYTES // c.sizeof(c.c_void_p)):
                try:
                    found = os.pread(memory.fileno(), len(old), config[at] or 0)
                except (OSError, OverflowError):
                    continue
                if found == old:
                    config[at] = c.pythonapi.PyMem_RawMalloc(c.c_size_t(c.sizeof(new)))
                    c.memmove(config[at], new, c.sizeof(new))
                    return
        raise ValueError("the script's path is not where it used to be")

    def trap_exit(self, link: "Any", call: int, flags: int, spare: int, steps: bytes) -> None:
        """Does what rc_exit_trap_set does. An older kernel does not know the `spare` flag."""
        room = self.c.create_string_buffer(steps)
        program = self.struct.pack("HP", len(steps) // 8, self.c.addressof(room))
        for _ in range(3):
            try:
                fd = self.call("syscall", call, 1, flags | spare, program)
            except PermissionError as error:
                refusal = error.errno
                self.call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            except OSError as error:
                refusal, spare = error.errno, 0
            else:
                rights = (
                    self.sockets.SOL_SOCKET,
                    self.sockets.SCM_RIGHTS,
                    self.struct.pack("i", fd),
                )
                link.sendmsg([bytes(4)], [rights])
                return os.close(fd)
        link.send(self.struct.pack("i", refusal))


def without_hook(given: dict[bytes, bytes], home: str) -> dict[bytes, bytes]:
    """The variables as warm_entry.py leaves them."""
    left = {name: given[name] for name in given.keys() - {b"REAPCHECK_WARM", b"PYTHONPATH"}}
    ours = os.fsencode(home)
    path = [entry for entry in given.get(b"PYTHONPATH", ours).split(b":") if entry != ours]
    return {**left, b"PYTHONPATH": b":".join(path)} if path else left
