"""A sample of sandman's search at depth 3, which is too long to run whole.

The seed picks two kinds of call, which get faults together with the deletes, and one shard of
those plans. SANDMAN_SEED gives another seed than the usual one.
"""

import os
import random
import shlex
import unittest

import suite
from searching import explore, plans

SEED = int(os.environ.get("SANDMAN_SEED") or 57722)
SHARDS = 4
MOST_RUNS = 750
suite.DEADLINE = 1000


class Deep(unittest.TestCase):
    def test_sandman_has_no_finding_with_three_faults(self):
        trace = suite.reapcheck("run", "--fault", "container.delete: apply").run["trace"]
        others = {entry["call"] for entry in trace if entry["type"] == "call"} - {
            "container.delete"
        }
        chance = random.Random(SEED)
        calls = ",".join([*chance.sample(sorted(others), 2), "container.delete"])
        shard = f"{chance.randint(1, SHARDS)}/{SHARDS}"
        options = ["--depth", "3", "--only", calls, "--shard", shard, "--max-runs", str(MOST_RUNS)]
        repeat = f"SANDMAN_SEED={SEED}: reapcheck explore {shlex.join(options)}"
        print(repeat, flush=True)

        found = explore(*options)
        self.assertEqual((found.status, len(found.runs)), (0, 1), f"{repeat}\n{found.text}")
        verdicts = [verdict for plan, verdict in plans(found).items() if len(plan) == 3]
        print(f"{len(verdicts)} plans of three faults, in {found.report['search']['runs']} runs")
        self.assertGreater(verdicts.count("clean"), max(20, len(verdicts) / 2), repeat)


if __name__ == "__main__":
    suite.main()
