"""What reapcheck adds to a Python under test, which finds this first on its PYTHONPATH.

It is built into the command. It runs in any Python 3, and imports only what is already loaded
or built in.
"""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# No process has this id. Asking for its group stops the caller until reapcheck has looked at its
# connections: see RC_EXIT_MARK in exit_trap.h.
EXIT_MARK = 0x72656170
# The program may put a mock in its place.
getpgid = os.getpgid


def announce_exit() -> None:
    while True:
        try:
            getpgid(EXIT_MARK)
        except InterruptedError:
            continue
        except OSError:
            pass
        return


class LastHandler:
    """Acts when atexit lets go of it, which is after even the handlers that were there before."""

    called = False

    def __call__(self) -> None:
        self.called = True

    def __del__(self) -> None:
        if self.called:
            announce_exit()


def watch_exit() -> None:
    real_exit = os._exit

    def _exit(status: int) -> None:
        announce_exit()
        real_exit(status)

    # With these names it can be pickled, as the real one can.
    _exit.__module__, _exit.__qualname__ = "os", "_exit"
    os._exit = _exit
    atexit.register(LastHandler())


class AfterImport:
    """A finder that has a function called on a module once the program has imported it."""

    def __init__(self, name: str, then: "Callable[[Any], None]") -> None:
        self.name, self.then = name, then

    def find_spec(self, name: str, *rest: "Any") -> "Any":
        if name != self.name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, *rest) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and hasattr(spec.loader, "exec_module") and not isinstance(spec.loader, type):
            execute = spec.loader.exec_module

            def exec_module(module: "Any") -> None:
                execute(module)
                if module.__name__ == name:
                    self.then(module)

            spec.loader.exec_module = exec_module
        return spec


class Unclosed:
    """Keeps the latest few clients from the collector for as long as they are open.

    Their libraries close a forgotten client's connections when it is collected, or at exit, and
    that would pass for the program's own clean-up.
    """

    MOST = 16

    def __init__(self, is_open: "Callable[[Any], object]") -> None:
        self.is_open = is_open
        self.clients = {}

    def keep(self, client: object) -> None:
        self.clients[id(client)] = client
        closed = [key for key, each in self.clients.copy().items() if not self.is_open(each)]
        for key in closed or list(self.clients)[: -self.MOST]:
            self.clients.pop(key, None)


def watch_urllib3(module: "Any") -> None:
    """docker-py and requests keep their pools in a container, which their close() empties."""
    container = sys.modules["urllib3._collections"].RecentlyUsedContainer
    store, close = container.__setitem__, getattr(module, "_close_pool_connections", None)
    unclosed = Unclosed(lambda pools: getattr(pools, "_container", None))

    def store_and_keep(pools: object, key: object, pool: object) -> None:
        store(pools, key, pool)
        unclosed.keep(pools)

    def close_unless_forgotten(queue: object) -> None:
        for pools in unclosed.clients.copy().values():
            kept = list(pools._container.values())
            if any(getattr(pool, "pool", None) is queue for pool in kept):
                return
        close(queue)

    container.__setitem__ = store_and_keep
    if close:
        module._close_pool_connections = close_unless_forgotten


def watch_aiohttp(module: "Any") -> None:
    start = module.BaseConnector.__init__
    unclosed = Unclosed(lambda connector: not connector.closed)

    def start_and_keep(connector: object, *args: object, **options: object) -> None:
        start(connector, *args, **options)
        unclosed.keep(connector)

    module.BaseConnector.__init__ = start_and_keep


def hand_over() -> None:
    """Leaves sys.path as it would have been, and loads the sitecustomize that this one hides."""
    home = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != home]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


watch_exit()
sys.meta_path[:0] = [
    AfterImport("urllib3.connectionpool", watch_urllib3),
    AfterImport("aiohttp.connector", watch_aiohttp),
]
hand_over()
