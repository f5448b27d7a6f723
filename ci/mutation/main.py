"""Breaks src/ in one place at a time, and lists the breaks that no test catches.

A run goes on from the last: it tries the mutants of new and changed lines, and tries survivors
against the cases that they have not met. Exits 1 if too few are caught, and 2 if it cannot tell.
"""

from __future__ import annotations

import argparse
import fcntl
import os
import random
import signal
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import cases
import tree
import trial
from mutants import Mutant
from sandbox import Sandbox
from tree import FOLDER, ROOT, Failure
from trial import Result, Trials

MOST_WAITING = 24  # tests that may sleep at once, beside those that compute


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("ci/mutate", description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", type=Path, help="files or folders; by default src/")
    add("--survivors", action="store_true", help="try only the mutants that survived before")
    add("--afresh", action="store_true", help="repeat what earlier runs have tried")
    add("--effort", type=float, default=float("inf"), metavar="SECONDS",
        help="leave a mutant to a later run after this much processor time")  # fmt: skip
    add("--floor", type=float, default=90, metavar="PERCENT", help="how many to catch (90)")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N",
        help="how many tests compute at once (one for each core)")  # fmt: skip
    arguments = parser.parse_args()
    if arguments.jobs < 1 or not arguments.effort >= 0:
        parser.error("--jobs starts at 1, and --effort at 0")
    return arguments


def choose(mutants: list[Mutant], paths: list[Path]) -> list[Mutant]:
    chosen: set[Mutant] = set()
    for path in paths or [ROOT / "src"]:
        top = path.resolve()
        below = {mutant for mutant in mutants if (ROOT / mutant.path).is_relative_to(top)}
        if not below:
            raise Failure(f"there is nothing to break in {path}: name C files or folders of src/")
        chosen |= below
    return sorted(chosen, key=lambda mutant: (mutant.path, mutant.line, mutant.number))


def report(chosen: list[Mutant], trials: Trials) -> float:
    """Prints the survivors and a table, and returns the percentage that was caught."""
    folders: dict[str, list[Result]] = defaultdict(list)
    for mutant in chosen:
        result = trials.results.get(mutant.key, Result())
        folders[os.path.dirname(mutant.path)].append(result)
        if not result.caught_by:
            reaching, untried = len(trials.reaching(mutant)), len(trials.untried(mutant, result))
            note = f"{reaching - untried} of {reaching} cases tried" if reaching else "not reached"
            print(f"{mutant.path}:{mutant.line}: {mutant.change} ({note})")
    folders["all"] = [result for results in folders.values() for result in results]
    print(f"\n{'':16}mutants  caught  by a hang  survived  caught")
    for folder, results in folders.items():
        caught = sum(bool(result.caught_by) for result in results)
        hung = sum(result.hung for result in results)
        share = 100 * caught / len(results)
        print(f"{folder:16}{len(results):7}{caught:8}{hung:11}{len(results) - caught:10}", end="")
        print(f"{share:7.1f}%")
    return share


def tell(text: str) -> None:
    print(f"ci/mutate: {text}", file=sys.stderr)


def run(arguments: argparse.Namespace) -> int:
    mutants = tree.copy()
    chosen = choose(mutants, arguments.paths)
    sandbox = Sandbox(len(mutants), arguments.jobs)
    pool = ThreadPoolExecutor(arguments.jobs + MOST_WAITING)
    tell("building")
    tree.build(arguments.jobs)
    tell("running each case with no mutant")
    usable = cases.find(sandbox, pool)
    names = {case.name for case in usable}
    results = trial.load()
    for key, result in list(results.items()):
        if result.caught_by and result.caught_by not in names:
            del results[key]

    def is_due(mutant: Mutant) -> bool:
        result = results.get(mutant.key)
        if result is None or result.caught_by:
            return not arguments.survivors and (result is None or arguments.afresh)
        return True

    trials = Trials(sandbox, usable, mutants, results)
    due = list(filter(is_due, chosen))
    # Neighbours that are tried at the same time could not learn from each other.
    random.Random(0).shuffle(due)
    tell(f"trying {len(due)} of {len(chosen)} mutants against {len(usable)} cases")
    attempts = [pool.submit(trials.attempt, m, arguments.afresh, arguments.effort) for m in due]
    for count, attempt in enumerate(as_completed(attempts), 1):
        attempt.result()
        if count % 50 == 0:
            tell(f"{count} of {len(due)}")
    return 0 if report(chosen, trials) >= arguments.floor else 1


def main() -> int:
    arguments = read_arguments()
    # A background job ignores these, and the tests that send them would inherit that.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    with open(FOLDER / "lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another run is using {FOLDER}") from None
        return run(arguments)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as failure:
        tell(str(failure))
        os._exit(2)  # at once: the sandboxes end with this process
