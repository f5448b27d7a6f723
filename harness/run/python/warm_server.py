"""The warm process: imports ahead, and then forks runs for as long as it is asked to.

It is the program itself, held up in its sitecustomize. A run is a fork that returns from there,
so the interpreter goes on to the script, the module or the command as it always would.
run/warm.h draws the processes, and run/warm_run.c is the other end of the messages.
"""

import _signal
import gc
import marshal
import os
import sys

import warm_exit
from warm_preload import Preload
from warm_takeover import TOOLS, Takeover, first_variables
from warm_watch import read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MOST_RETRIES = 4
MOST_LISTED = 100
STARTED, ENDED, EMPTY = 1, 2, 3
PR_SET_CHILD_SUBREAPER = 36


def plain(name: str) -> str:
    return "".join(
        each if each.isascii() and each.isalnum() or each in "._" else "?" for each in name
    )


class Server:
    def __init__(self, home: str, control: int, least_gain_ms: int) -> None:
        self.home, self.control, self.least_gain_ms = home, control, least_gain_ms
        self.lesson = marshal.loads(read(home + "/../lesson"))
        self.output = []
        self.trapped = []

    def report(self, **facts: object) -> None:
        """Writes JSON, which for plain names and numbers is nearly what repr gives."""
        facts["left"] = self.trapped[:MOST_LISTED]
        os.write(self.control, repr(facts).replace("'", '"').encode())

    def decline(self, why: str, module: str = "") -> "NoReturn":
        self.report(declined=why, module=plain(module))
        os._exit(0)

    def restore_output(self) -> None:
        for fd, saved in enumerate(self.output, 1):
            os.dup2(saved, fd)
            os.close(saved)

    def start_again(self, module: str, trap: str) -> "NoReturn":
        """An import cannot be undone, so a trap that shows only here takes a new interpreter."""
        self.preload.stop()
        lesson = self.lesson
        if lesson["retries"] == MOST_RETRIES or module not in lesson["modules"]:
            self.decline("trap", module)
        lesson["retries"] += 1
        lesson["modules"][module]["trap"] = trap
        lesson["name"] = read("/proc/self/comm").rstrip(b"\n")
        with open(self.home + "/../lesson", "wb") as file:
            marshal.dump(lesson, file)
        self.restore_output()
        command = read("/proc/self/cmdline").split(b"\0")[:-1]
        os.execve(os.readlink("/proc/self/exe"), command, first_variables("self"))

    def prepare(self) -> None:
        if self.lesson["first"][1:] != (sys.path, sys.argv):
            self.decline("launcher")
        if "name" in self.lesson:
            with open("/proc/self/comm", "wb") as name:
                name.write(self.lesson["name"])
        self.output = [os.dup(1), os.dup(2)]
        for fd in (1, 2):
            file = os.open(f"{self.home}/output{fd}", os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
            os.dup2(file, fd)
            os.close(file)
        warm_exit.prepare()
        collects = gc.isenabled()
        gc.disable()
        preload = self.preload = Preload(os.path.dirname(self.home), self.lesson, self.start_again)
        self.trapped = [
            {"module": plain(name), "trap": module["trap"]}
            for name, module in self.lesson["modules"].items()
            if module["trap"] not in ("", "own")
        ]
        preload.import_all(TOOLS)
        self.restore_output()
        self.lesson = None
        if 1000 * preload.cost < self.least_gain_ms:
            self.decline("few_imports")
        self.sockets, self.struct, ctypes = map(sys.modules.get, TOOLS)
        self.takeover = Takeover(self.home, {self.control, *dict(preload.seen_descriptors)})
        self.numpy_random = sys.modules.get("numpy.random")
        self.multiprocessing = sys.modules.get("multiprocessing.process")
        preload.hide()
        warm_exit.freeze(ctypes)
        if collects:
            gc.enable()
        self.report(modules=sum(len(step.modules) for step in preload.steps[:-1]))

    def breed(self) -> None:
        """Sees that one keeper is always free. Returns in a run."""
        news, tell = os.pipe()
        free = 0
        while True:
            if free == 0:
                if os.fork() == 0:
                    os.close(news)
                    return self.keep(tell)
                free = 1
            word = os.read(news, 1)
            if word not in (b"+", b"-"):
                os._exit(0)
            free += 1 if word == b"+" else -1

    def keep(self, tell: int) -> None:
        """Forks one run after another, and reaps for each. Returns in a run."""
        self.takeover.call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        control = self.sockets.socket(fileno=self.control)
        while True:
            request, rights, _, _ = control.recvmsg(8192, self.sockets.CMSG_SPACE(4))
            os.write(tell, b"-" if rights else b".")
            if not rights:
                os._exit(0)
            link = self.sockets.socket(fileno=self.struct.unpack("i", rights[0][2])[0])
            link.setblocking(True)
            run = os.fork()
            if run == 0:
                control.close()
                os.close(tell)
                return self.become_run(link, *request.split(b" ", 2))
            self.reap(link, run)
            try:
                link.recv(1)  # until then, its supervisor takes our children for its own
            except ConnectionError:
                pass
            link.close()
            os.write(tell, b"+")

    def reap(self, link: "Any", run: int) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, 0x40000000)  # __WALL
            except ChildProcessError:
                pid, status = 0, 0
            try:
                if pid in (run, 0):
                    link.send(self.struct.pack("3i", ENDED if pid else EMPTY, pid, status))
            except ConnectionError:
                pass
            if not pid:
                return

    def become_run(self, link: "Any", stand_in: bytes, trap: bytes, folder: "Any") -> None:
        folder = os.fsdecode(folder)
        pid = os.getpid()
        kill, open_file = os.kill, os.open

        def spoil() -> "NoReturn":
            try:
                open_file(folder + "/spoiled", os.O_WRONLY | os.O_CREAT)
            finally:
                kill(pid, _signal.SIGKILL)
                os._exit(1)

        try:
            os.setsid()
            self.takeover.take_place_of(int(stand_in), folder)
            link.send(self.struct.pack("3i", STARTED, pid, os.getppid()))
            if trap:
                *numbers, steps = trap.decode().split(",")
                self.takeover.trap_exit(link, *map(int, numbers), bytes.fromhex(steps))
            link.close()
        except Exception:
            spoil()
        for generator in self.preload.generators:
            generator.seed()
        if self.numpy_random:
            self.numpy_random.seed()
        if self.multiprocessing:
            self.multiprocessing.ORIGINAL_DIR = os.getcwd()
        self.preload.offer(folder, spoil)


def serve(home: str, control: int, least_gain_ms: int) -> None:
    """Returns only in a run. The program must never go on in the warm process or a keeper."""
    try:
        server = Server(home, control, least_gain_ms)
        server.prepare()
        server.breed()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
