"""For --check sockets: announces the exit, and keeps forgotten clients open until then."""

import atexit
import os
import sys

from _reapcheck_patching import after_import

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


watch_exit()
after_import("urllib3.connectionpool", watch_urllib3)
after_import("aiohttp.connector", watch_aiohttp)
