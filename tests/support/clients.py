"""The pinned real clients, in the folder that ci/clients fills and REAPCHECK_TEST_CLIENTS names."""

import os
from pathlib import Path

import suite

FOLDER = Path(os.environ.get("REAPCHECK_TEST_CLIENTS", "")).absolute()

DOCKER = FOLDER / "tools" / "bin" / "docker"
DOCKER_28 = FOLDER / "docker-28" / "bin" / "docker"
COMPOSE = FOLDER / "tools" / "bin" / "docker-compose"
BUILDX = FOLDER / "buildx" / "bin" / "docker-buildx"
ACT = FOLDER / "act" / "bin" / "act"
# Has docker, aiodocker, testcontainers, redis, caido_sdk_client and pytest.
PYTHON = FOLDER / "python" / "bin" / "python"
STRIX_OLD = FOLDER / "strix-1.1.0" / "bin" / "python"
STRIX_NEW = FOLDER / "strix-1.8.0" / "bin" / "python"
LIBCURL_8_7 = FOLDER / "libcurl-8.7" / "lib" / "libcurl.so.4"
# Has jsonschema, and the schema of SARIF.
SARIF = FOLDER / "sarif" / "bin" / "python"


def need_clients() -> None:
    """Skips the calling file if no folder is named, and fails it if the folder lacks a client."""
    if not os.environ.get("REAPCHECK_TEST_CLIENTS"):
        suite.skip_file("REAPCHECK_TEST_CLIENTS names no folder; ci/clients makes one")
    for program in (
        DOCKER,
        DOCKER_28,
        COMPOSE,
        BUILDX,
        ACT,
        PYTHON,
        STRIX_OLD,
        STRIX_NEW,
        LIBCURL_8_7,
        SARIF,
    ):
        if not program.exists():
            raise SystemExit(f"{program} is missing; run ci/clients")


def environment(home: Path) -> dict[str, str]:
    """Variables that put the clients first on PATH and keep the user's own settings from them."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("DOCKER_", "COMPOSE_", "STRIX_", "TESTCONTAINERS_"))
        and not name.upper().endswith("_PROXY")
    }
    path = [
        str(PYTHON.parent),
        str(DOCKER.parent),
        str(ACT.parent),
        os.environ.get("PATH", os.defpath),
    ]
    return {**variables, "HOME": str(home), "PATH": os.pathsep.join(path)}
