"""Running commands as somebody who has no rights and has never seen the checkout."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite

NOBODY = 65534


def run(*argv, cwd=None, status=0, stranger=False, **variables):
    options = {"env": {**os.environ, **variables}}
    if stranger:
        options["env"] = {"PATH": "/usr/bin:/bin", "HOME": str(cwd), **variables}
    if stranger and os.geteuid() == 0:
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    done = subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=suite.DEADLINE,
        **options,
    )
    assert done.returncode == status, f"{argv} exited {done.returncode}:\n{done.stdout}"
    return done.stdout


def make_home():
    """A folder of the stranger's, which lasts until the module's tests end."""
    os.umask(0o022)
    home = Path(tempfile.mkdtemp(prefix="reapcheck install ", dir="/tmp"))
    unittest.addModuleCleanup(shutil.rmtree, home)
    home.chmod(0o755)
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
    return home


def binaries_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if path.read_bytes().startswith(b"\177ELF")]
