"""The copy of the checkout that holds the mutants, and its build."""

from __future__ import annotations

import hashlib
import subprocess
from pathlib import Path

import mutants
from mutants import Mutant

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "build-mutate"
TREE = FOLDER / "tree"
BUILD = TREE / "build"
ONE_CASE = BUILD / "one_case.so"
TARGETS = ("tests/sandman/all", "reapcheck_cli", "reapcheck_driver", "sandman_cli")
OPTIONS = b"add_compile_options(-w -include ${PROJECT_SOURCE_DIR}/ci/mutation/runtime.h)\n"


class Failure(Exception):
    """Ends the run, with this message."""


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def copy() -> list[Mutant]:
    """Writes only what has changed, so that little is compiled again."""
    listing = output_of("git", "-C", ROOT, "ls-files", "-zco", "--exclude-standard")
    names = {name for name in listing.split("\0") if (ROOT / name).is_file()}
    found: list[Mutant] = []
    for name in sorted(names):
        source, target = ROOT / name, TREE / name
        content = source.read_bytes()
        if name.startswith("src/") and name.endswith(".c"):
            content = mutants.rewrite(name, content, found)
        elif name == "src/CMakeLists.txt":
            content = OPTIONS + content
        if not target.is_file() or target.read_bytes() != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            target.chmod(source.stat().st_mode | 0o200)
    for top in TREE.iterdir():
        for path in files_in(top) if top != BUILD else ():
            if str(path.relative_to(TREE)) not in names:
                path.unlink()
    return found


def build(jobs: int) -> None:
    if not (BUILD / "build.ninja").exists():
        options = ("-GNinja", "-DREAPCHECK_TESTS=ON", "-DCMAKE_BUILD_TYPE=Debug")
        output_of("cmake", "-S", TREE, "-B", BUILD, *options)
    output_of("ninja", "-C", BUILD, "-j", jobs, *TARGETS)
    source = TREE / "ci/mutation/one_case.c"
    output_of("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", ONE_CASE, source, "-ldl")
