"""The same things survive a generated CLI script on the fake as on a real engine.

test_scripts.py [--live | --record] [--seeds FIRST LAST] [--jobs N]
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import clients
import suite
from engine import Engine
from engines import FIRST, RECORDED, identify
from scripts import comparable, on_engine, on_fake, script_of

RECORDING = Path(__file__).with_name("scripts.jsonl")


def read_recorded():
    rows = map(json.loads, RECORDING.read_text().splitlines() if RECORDING.exists() else [])
    return {row["seed"]: row for row in rows}


def run_live(seeds, environment, jobs):
    with Engine().image() as image, ThreadPoolExecutor(jobs) as pool:

        def row_of(seed):
            lines = script_of(seed)
            return {"seed": seed, "survivors": on_engine(lines, image, environment), "lines": lines}

        return list(pool.map(row_of, seeds))


def compare(rows, world, environment, jobs):
    counts = Counter(agree=0, named=0, unexplained=0)
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda row: on_fake(row["lines"], world, environment), rows)
        for row, (survivors, named) in zip(rows, results, strict=True):
            same = comparable(row["lines"], survivors) == comparable(row["lines"], row["survivors"])
            how = "agree" if same else "named" if named else "unexplained"
            counts[how] += 1
            if how != "agree":
                print(f"== seed {row['seed']}: {how}", *row["lines"], sep="\n")
                print(f"engine: {row['survivors']}\nfake:   {survivors}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", action="store_true", help="compare with a real engine")
    parser.add_argument("--record", action="store_true", help="only store what that engine leaves")
    parser.add_argument("--seeds", nargs=2, type=int, default=(1, 300))
    parser.add_argument("--jobs", type=int, default=6)
    options = parser.parse_args()
    seeds = range(options.seeds[0], options.seeds[1] + 1)
    clients.need_clients()
    with tempfile.TemporaryDirectory() as folder:
        environment = clients.environment(Path(folder))
        release = RECORDED[FIRST]
        if options.live or options.record:
            suite.need_engine()
            release = identify(Engine())[1]
            if "engine" in release:
                suite.skip_file(
                    "Podman lists what fits any filter: a script would remove others' volumes"
                )
            rows = run_live(seeds, environment, options.jobs)
        else:
            recorded = read_recorded()
            rows = [recorded[seed] for seed in seeds]
        if options.record:
            merged = read_recorded() | {row["seed"]: row for row in rows}
            RECORDING.write_text("".join(f"{json.dumps(merged[n])}\n" for n in sorted(merged)))
            return 0
        world = Path(folder, "world.json")
        world.write_text(json.dumps({"format": 1, **release}))
        counts = compare(rows, world, environment, options.jobs)
    print(", ".join(f"{how}: {count}" for how, count in counts.items()))
    # A fake that named a guess in every run would otherwise pass.
    return 1 if counts["unexplained"] or counts["agree"] < 0.75 * len(rows) else 0


if __name__ == "__main__":
    sys.exit(main())
