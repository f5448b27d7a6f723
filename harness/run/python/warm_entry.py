"""The sitecustomize of a run that has a part in warm starts: see run/warm.h.

Any Python may load it, so it keeps to what all of them can read. Only the program's own process
takes the part, which is the one that leads the run's session.
"""

import os
import sys

home = os.path.dirname(__file__)
task = os.environ.pop("REAPCHECK_WARM", "").split()
rest = [entry for entry in os.environ.pop("PYTHONPATH", home).split(":") if entry != home]
if rest:
    os.environ["PYTHONPATH"] = ":".join(rest)
if not task or os.getsid(0) != os.getpid() or sys.version_info[:2] < (3, 9):
    task = ["none"]
elif sys.implementation.name != "cpython":
    task = ["none"]

if task[0] == "stop":
    os.kill(os.getpid(), sys.modules["_signal"].SIGSTOP)
elif task[0] == "learn":
    import warm_learn
elif task[0] == "serve":
    import warm_server
for name in [name for name in sys.modules if name.startswith("warm_")]:
    del sys.modules[name]

sys.path[:] = [entry for entry in sys.path if entry != home]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)

if task[0] == "look":
    # The note is the path that the kernel was last asked to run, which is AT_EXECFN.
    with open("/proc/self/auxv", "rb") as vector, open("/proc/self/mem", "rb", 0) as memory:
        words = memoryview(vector.read()).cast("L").tolist()
        memory.seek(words[2 * words[::2].index(31) + 1])
        with open(home + "/note", "wb") as note:
            note.write(memory.read(4096).partition(b"\0")[0])
elif task[0] == "learn":
    warm_learn.learn(home)
elif task[0] == "serve":
    warm_server.serve(home, int(task[1]), int(task[2]))
