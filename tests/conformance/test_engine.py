"""The fake and a real engine agree on the written cases and on random sequences."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import suite
from cases import Case, read_cases, write_cases
from engine import Engine
from engines import RECORDED, RICH, identify, is_podman, world_for
from fake import served
from sequences import read_sequences, sequence_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases whose title holds one of these")
    parser.add_argument("--seeds", nargs=2, type=int, metavar=("FIRST", "LAST"))
    parser.add_argument("--jobs", type=int, default=6, help="how many cases run side by side")
    parser.add_argument("--record", action="store_true", help="write the engine's results down")
    options = parser.parse_args()
    suite.need_engine()
    real = Engine()
    name, release = identify(real)
    if options.record and release != RECORDED[name]:
        parser.error(f"the results of {name} are those of {RECORDED[name]}, not of {release}")
    if options.seeds and is_podman(real):
        parser.error("a sequence that connects a paused container breaks Podman's every list")
    written = read_cases() + read_sequences()
    words = options.words or [""]
    cases = [case for case in written if any(word in case.title for word in words)]
    if options.seeds:
        cases = [sequence_of(seed) for seed in range(options.seeds[0], options.seeds[1] + 1)]
    cases = [case for case in cases if not case.fake_only and name not in case.left_out]

    with ExitStack() as stack:
        changes = {"image": [], "rich": RICH, "broken": ['CMD ["/nope"]']}
        images = {k: stack.enter_context(real.image(changes=v)) for k, v in changes.items()}
        fake = stack.enter_context(served(world_for(images, release)))
        pool = stack.enter_context(ThreadPoolExecutor(options.jobs))

        def compare(case: Case) -> str:
            expected = []
            for step, result in zip(case.steps, case.run(real, images, False)):
                if options.record:
                    step.results[name] = result
                as_recorded = result == step.result_on(name)
                expected.append(step.result_on_fake(name) if as_recorded else result)
            return case.difference(expected, case.run(fake, images, True))

        jobs = [pool.submit(compare, case) for case in cases]
        reports = [f"{job.exception()}\n" if job.exception() else job.result() for job in jobs]
        if options.record:
            write_cases(written)
    failed = [report for report in reports if report]
    print(*failed, sep="\n")
    print(f"{name}, API {release['api']['max']}: {len(cases)} cases, {len(failed)} differ")
    return 1 if failed or not jobs else 0


if __name__ == "__main__":
    sys.exit(main())
