"""The fake and a real engine agree on the written cases and on random sequences."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import suite
from cases import RECORDED_API, RICH, Case, difference, read_cases, world_for, write_cases
from engine import Engine
from fake import served
from sequences import run_sequence

SIDE_BY_SIDE = 6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases whose title holds one of these")
    parser.add_argument("--seeds", nargs=2, type=int, metavar=("FIRST", "LAST"))
    parser.add_argument("--record", action="store_true", help="write the engine's results down")
    options = parser.parse_args()
    suite.need_engine()
    real = Engine()
    api = real.must("GET", "/version")["ApiVersion"]
    if options.record and api != RECORDED_API:
        parser.error(f"the written results are those of API {RECORDED_API}, not {api}")
    written = read_cases()
    words = options.words or ([] if options.seeds else [""])
    cases = [c for c in written if not c.fake_only and any(word in c.title for word in words)]
    first, last = options.seeds or ((1, 0) if options.words or options.record else (1, 200))

    with ExitStack() as stack:
        changes = {"image": [], "rich": RICH, "broken": ['CMD ["/nope"]']}
        images = {k: stack.enter_context(real.image(changes=v)) for k, v in changes.items()}
        fake = stack.enter_context(served(world_for(images, api)))
        pool = stack.enter_context(ThreadPoolExecutor(SIDE_BY_SIDE))

        def compare_case(case: Case) -> str:
            lines = case.run(real, images, False)
            if options.record:
                case.lines = lines
            return difference(case.title, lines, case.run(fake, images, True))

        def compare_sequence(seed: int) -> str:
            lines = run_sequence(seed, real, images, False)
            return difference(f"seed {seed}", lines, run_sequence(seed, fake, images, True))

        jobs = [pool.submit(compare_case, case) for case in cases]
        jobs += [pool.submit(compare_sequence, seed) for seed in range(first, last + 1)]
        reports = [f"{job.exception()}\n" if job.exception() else job.result() for job in jobs]
        if options.record:
            write_cases(written)
    failed = [report for report in reports if report]
    print(*failed, sep="\n")
    print(
        f"API {api}: {len(cases)} cases, {len(jobs) - len(cases)} sequences, {len(failed)} differ"
    )
    return 1 if failed or not jobs else 0


if __name__ == "__main__":
    sys.exit(main())
