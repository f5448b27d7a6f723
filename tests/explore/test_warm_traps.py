"""A module that must be imported anew in each run is noticed, and left with all that needs it."""

import suite
from warmed import LIVE, Case

MARK = "\nimport posix\nMADE_IN = posix.getpid()\n"
BRIEF_THREAD = """
import os, threading
threading.Thread(target=int).start()
while len(os.listdir("/proc/self/task")) > 1:
    os.sched_yield()
"""
TRAPS = {
    "host": ("environment", "import os; HOST = os.environ['DOCKER_HOST']"),
    "everything": ("environment", "import os; ALL = dict(os.environ)"),
    "derived": ("environment", "import os; PLACE = os.getenv('DERIVED')"),
    "scratch": ("file", "import tempfile; PLACE = tempfile.gettempdir()"),
    "scratch_too": ("file", "import tempfile; PLACE = tempfile.gettempdir()"),
    "worker": ("thread", BRIEF_THREAD),
    "spawner": ("process", "import os; os.system('true')"),
    "caller": ("connection", "import box; box.send('GET', '/_ping', place=box.PLACE)"),
    "listener": ("descriptor", "import _socket; KEPT = _socket.socket()"),
    "reader": ("descriptor", "KEPT = open(__file__)"),
    "writer": ("file", "open('lock', 'w').close()"),
    "settings": ("file", "open('written').close()"),
    "handler": ("signal", "import signal; signal.signal(signal.SIGTERM, print)"),
    "masker": ("state", "import os; os.umask(0o057)"),
    "session": ("random", "import uuid; ID = str(uuid.uuid4())"),
    "suffix": ("random", "import os; ID = os.urandom(4).hex()"),
    "port": ("random", "import random; PORT = random.randint(2000, 60000)"),
    "deadline": ("time", "from time import monotonic; END = monotonic() + 5"),
    "stamp": ("time", "import datetime; START = datetime.datetime.now()"),
    "owner": ("pid", "import os; PID = os.getpid()"),
    "taker": ("patched", "from box import patch"),
    "local": ("folder", "import os; HERE = os.getcwd()"),
    "twice": ("reloaded", ""),
    "hooked": ("rewritten", ""),
}
HOOK = """
    import importlib.machinery, importlib.util

    class Hook(importlib.machinery.SourceFileLoader):
        def find_spec(self, name, *rest):
            return importlib.util.spec_from_loader(name, self) if name == self.name else None
"""
# With the modules that they need.
DEPENDENTS = {
    "user": "import host",
    "indirect": "import importlib; importlib.import_module('user')",
    "plugin_host": "import mine",
    "stubbed": "import stub",
}
HARMLESS = {
    "tuned": "import os; LEVEL = os.environ.get('LEVEL')",
    "proxies": "import urllib.request; ALL = urllib.request.getproxies()",
    "keyed": "import os; KEY = os.urandom(16)",
    "data": "open(__file__).close()",
}


class Traps(Case):
    def made_in_each_run(self, prelude, names):
        result = self.explore(
            f"import box, os, sys\n{prelude}\n"
            f"box.note(**{{name: __import__(name).MADE_IN == os.getpid() for name in {names}}})"
            + LIVE
        )
        self.assert_warm(result)
        return {name for name, own in self.notes(warm=True)[0].items() if own}

    def left(self):
        return {each["module"]: each["trap"] for each in self.starts["left"]}

    def test_each_is_noticed(self):
        modules = {**{name: text for name, (_, text) in TRAPS.items()}, **DEPENDENTS, **HARMLESS}
        self.library(**{name: text + MARK for name, text in modules.items()})
        self.write("mine.py", MARK)
        self.library(hook=HOOK)
        prelude = (
            "os.environ['DERIVED'] = os.environ['TMPDIR'] + '/x'\n"
            "box.PLACE = os.environ['REAPCHECK_SOCKET']\n"
            "box.patch = lambda: None\n"
            "sys.modules['stub'] = type(sys)('stub')\n"
            "os.chdir('site-packages')\n"
            "open('written', 'w').close()\n"
            "import twice; del sys.modules['twice']\n"
            "from hook import Hook\n"
            "sys.meta_path.insert(0, Hook('hooked', os.path.abspath('hooked.py')))"
        )
        again = self.made_in_each_run(prelude, [*modules, "mine"])
        self.assertEqual(self.left(), {name: trap for name, (trap, _) in TRAPS.items()})
        self.assertEqual(again, {*TRAPS, *DEPENDENTS, "mine"})

    def test_one_that_shows_only_in_the_warm_process(self):
        self.library(
            cache="import functools, os\nhost = functools.cache(lambda: os.environ['DOCKER_HOST'])",
            late="import cache\nHOST = cache.host()" + MARK,
            needy="import cache\ncache.ready" + MARK,
        )
        prelude = "import cache; cache.host(); cache.ready = True"
        self.assertEqual(self.made_in_each_run(prelude, ["late", "needy"]), {"late", "needy"})
        self.assertEqual(self.left(), {"late": "environment", "needy": "failed"})

    def test_one_that_patches_the_standard_library_leaves_all_to_each_run(self):
        self.library(**{"gevent/__init__": "", "gevent/monkey": ""})
        result = self.explore("import gevent.monkey" + LIVE)
        self.assertEqual(self.left(), {"gevent.monkey": "state"})
        self.assertEqual(self.starts["modules"], 0, result.text)


if __name__ == "__main__":
    suite.main()
