"""Leaks that were reported in other projects: each scenario tells the bug from its fix."""

from pathlib import Path

import suite
from case import Case

SCENARIOS = Path(__file__).parent / "reported"

EVENTS = """
import http.client

def hears_of_its_end(events):
    try:
        return any(json.loads(line)["Action"] == "die" for line in events)
    except http.client.IncompleteRead:
        return False

def subscribe():
    client = http.client.HTTPConnection("engine")
    client.sock = connect()
    client.request("GET", "/events")
    return client.getresponse()

events = subscribe()
start()
call("POST /containers/box/kill")
if hears_of_its_end(events):
    delete()
elif FIXED:
    events = subscribe()
    for each in call("GET /containers/json?all=1")[1]:
        if each["State"] == "exited":
            delete(name=each["Id"])
"""

# In the report the container's root owns the files. The fake writes none, so here the removal
# fails on a file that the program put there.
WORK_FOLDER = """
import contextlib, shutil, tempfile
work = tempfile.mkdtemp()
start(Binds=[work + ":/sandbox"])
open(work + "/result", "w").close()
delete()
with contextlib.suppress(OSError):
    shutil.rmtree(work) if FIXED else os.rmdir(work)
"""

EXEC = """
start()
with execute("sleep", "600")[1] as stream:
    stream.settimeout(0.05)
    try:
        stream.recv(1)
    except TimeoutError:
        pass
if FIXED:
    call("POST /containers/box/restart?t=0")
with execute("true")[1] as stream:
    read_all(stream)
call("GET /_reapcheck/checkpoint")
delete()
"""


class Reported(Case):
    def tell_apart(self, scenario, code, kind):
        bug = self.judge("leak", "FIXED = False" + code, SCENARIOS / scenario)
        self.assertEqual([each["kind"] for each in bug.run["leaks"]], [kind])
        self.judge("clean", "FIXED = True" + code, SCENARIOS / scenario)
        return bug

    def test_a_broken_stream_of_events_is_never_opened_again(self):
        self.judge("clean", "FIXED = False" + EVENTS)
        self.tell_apart("events-cut.json", EVENTS, "container")

    def test_a_work_folder_stays_on_the_host(self):
        self.tell_apart("work-folder.json", WORK_FOLDER, "file")

    def test_a_timed_out_exec_runs_on_in_a_container_that_is_used_again(self):
        bug = self.tell_apart("exec-runs-on.json", EXEC, "exec")
        self.assertEqual(bug.run["leaks"][0]["name"], "sleep 600")
        self.assertRegex(bug.text, r"running at a checkpoint.*\n +made by #4 exec.start")


if __name__ == "__main__":
    suite.main()
