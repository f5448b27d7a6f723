"""Searches each outside project and prints a table of the outcomes. `ci/field` runs this."""

from __future__ import annotations

import argparse
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OUTPUT = ROOT / "build" / "field"


class Project(NamedTuple):
    sign: str  # a call that shows that the program came to its work, since some exit 0 regardless
    locks: tuple[str, ...] = ("field-python.pip",)
    gets_through: bool = True
    quick: bool = False


PROJECTS = {
    "llm-sandbox": Project("exec.start"),
    "autogen": Project("exec.start"),
    "inspect": Project("exec.start", ("field-python.pip", "field-compose.conda")),
    "pytest-databases": Project("port.connect"),
    "pytest-docker": Project("port.request"),
    "cwltool": Project("container.start"),
    "cibuildwheel": Project("container.download", gets_through=False),
    "terraform": Project("container.delete", ("field-terraform.conda",), quick=True),
    "docker-api": Project("container.logs", ("field-debian.apt",), quick=True),
    "distrobox": Project("exec.start", ("field-debian.apt",), gets_through=False),
}


def install(names: list[str]) -> str:
    """Returns the folder of the pinned programs."""
    locks = sorted({HERE / "locks" / lock for name in names for lock in PROJECTS[name].locks})
    folder = os.environ.get("REAPCHECK_TEST_CLIENTS") or ROOT / "build" / "clients"
    command = [ROOT / "ci" / "clients", folder, *locks]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def environment(clients: str, dead_port: int) -> dict[str, str]:
    """None of the caller's settings, and a proxy that refuses whatever is not for loopback."""
    proxy = f"http://127.0.0.1:{dead_port}"
    proxies = {"http_proxy": proxy, "https_proxy": proxy}
    proxies["no_proxy"] = "localhost,127.0.0.1,127.0.0.0/8"
    return {
        **proxies,
        **{name.upper(): value for name, value in proxies.items()},
        "PATH": os.environ["PATH"],
        "HOME": str(OUTPUT),
        "USER": "tester",
        "LANG": "C.UTF-8",
        "REAPCHECK_TEST_CLIENTS": clients,
    }


def explore(name: str, stem: str, env: dict[str, str], *options: str) -> dict[str, Any]:
    report = OUTPUT / f"{stem}.json"
    report.unlink(missing_ok=True)
    command = [ROOT / "build" / "bin" / "reapcheck", "explore", "--redirect", "--depth", "1"]
    command += [*options, "--json", report, "--", HERE / "start.sh", name]
    with open(OUTPUT / f"{stem}.log", "w") as log:
        status = subprocess.run(command, env=env, stdout=log, stderr=log, check=False).returncode
    if status not in (0, 1, 3):
        sys.exit(f"ci/field: the search of {name} ended with {status}: see {log.name}")
    return json.loads(report.read_text())


def fingerprints(plans: list[dict[str, Any]]) -> set[str]:
    return {plan["fingerprint"] for plan in plans if "fingerprint" in plan}


def judge_order(name: str, whole: dict[str, Any], env: dict[str, str], assumed: str) -> list[str]:
    """How many findings the first quarter of the plans has, and how many pruning loses."""
    tried, left_out = whole["tried"], whole["search"]["left_out"]
    lost: set[str] = set()
    if left_out["loops"] + left_out["same_place"] > 0:
        unpruned = explore(name, f"{name}-unpruned", env, "--no-prune", "--assume", assumed)
        lost = fingerprints(unpruned["tried"]) - fingerprints(tried)
    early = fingerprints(tried[: len(tried) // 4])
    return [f"{len(early)} of {len(fingerprints(tried))}", str(len(lost))]


def attempt(name: str, budget: str | None, env: dict[str, str]) -> tuple[bool, list[str]]:
    """Whether the program does its work and exits 0, and its row of the table."""
    way_in = explore(name, name, env, "--max-runs", "1")
    first, settled = way_in["runs"][0], way_in["search"].get("settled", {"format": 1})
    sign = PROJECTS[name].sign
    if first["program"].get("exit") != 0:
        return False, [name, f"fails: `{first['verdict']}`"]
    if not any(entry.get("call") == sign for entry in first["trace"]):
        return False, [name, f"fails: no `{sign}`"]

    # A command of its own, so that finding the way in takes nothing from the budget.
    assumed, limit = json.dumps(settled), ["--budget", budget] if budget else []
    found = explore(name, f"{name}-search", env, *limit, "--assume", assumed)
    return True, [
        name,
        f"`{first['verdict']}`",
        f"{first['duration_ms'] / 1000:.1f} s",
        str(sum(len(part) for part in settled.values() if isinstance(part, list))),
        f"{len(found['tried'])} of {len(found['tried']) + found['search']['left_out']['not_run']}",
        str(sum("finding" in run for run in found["runs"][1:])),
        *([] if budget else judge_order(name, found, env, assumed)),
    ]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/field")
    parser.add_argument("--quick", action="store_true", help="two light projects")
    parser.add_argument("--budget", help="the time for each search: 30s, or 10s with --quick")
    parser.add_argument("--whole", action="store_true", help="no budget, and judge the order")
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(PROJECTS))
    args = parser.parse_args()
    for name in set(args.projects) - set(PROJECTS):
        parser.error(f"no project is called '{name}'; there are {', '.join(PROJECTS)}")
    names = args.projects or [n for n, p in PROJECTS.items() if p.quick or not args.quick]
    budget = None if args.whole else args.budget or ("10s" if args.quick else "30s")
    clients = install(names)
    OUTPUT.mkdir(parents=True, exist_ok=True)

    heads = ["Project", "With no fault", "One run", "Guesses changed", "Plans tried", "Findings"]
    heads += ["In the first quarter", "Lost by pruning"] if args.whole else []
    print_row(heads)
    print("|---" * len(heads) + "|")
    through = []
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        for name in names:
            got_through, row = attempt(name, budget, environment(clients, dead.getsockname()[1]))
            print_row(row + [""] * (len(heads) - len(row)))
            if got_through:
                through.append(name)
    print(f"\n{len(through)} of {len(names)} got through the fault-free run.")

    broken = [name for name in names if PROJECTS[name].gets_through and name not in through]
    for name in broken:
        print(f"\nci/field: {name} should get through:\n{(OUTPUT / f'{name}.log').read_text()}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
