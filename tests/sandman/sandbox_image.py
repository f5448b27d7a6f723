"""Images for a real engine, made of local files, that stand in for the real sandbox's."""

import shutil
import struct
import tarfile
from pathlib import Path

import suite

ENTRYPOINT = b"""#!/bin/sh
case $START in
    exit) exit 3 ;;
    no-caido) exec "$@" ;;
esac
"$@" &
fake-caido
"""


def sandbox_image(engine):
    """Its entrypoint starts the command and Caido at once, and exits if Caido dies."""
    return engine.image(
        programs=[shutil.which("curl"), suite.TEST_BIN / "fake-caido"],
        files={"/entrypoint": ENTRYPOINT},
        changes=['ENTRYPOINT ["/entrypoint"]', "VOLUME /data"],
    )


# SETUP_SECONDS is how long each of the two slow steps takes.
STRIX_ENTRYPOINT = b"""#!/bin/sh
set -e
if [ "$(id -u)" = 0 ]; then
    sleep "${SETUP_SECONDS:-0}"
    ids=$STRIX_HOST_UID:$STRIX_HOST_GID
    sed -i "s/:1000:1000:/:$ids:/" /etc/passwd
    chown "$ids" /home/pentester /workspace
    exec sudo -E -x -u pentester "$0" "$@"
elif [ "${STRIX_HOST_UID:-0}" != 0 ] && [ "$STRIX_HOST_UID" != "$(id -u)" ]; then
    exec sudo -E "$0" "$@"
fi
if [ "$STRIX_DISABLE_PROXY" != 1 ] && [ "$START" != no-caido ]; then
    caido-cli >/tmp/caido.log 2>&1 &
    until curl -s -o /dev/null --noproxy '*' http://127.0.0.1:48080/health; do
        kill -0 $!
        sleep 0.05
    done
fi
sleep "${SETUP_SECONDS:-0}"
[ "$START" != exit ] || exit 3
if [ "$STRIX_DISABLE_PROXY" != 1 ]; then
    echo 'export http_proxy=http://127.0.0.1:48080' | sudo tee /etc/profile.d/proxy.sh
fi
echo trusted >/home/pentester/ca
cd /workspace
exec "$@"
"""
# Gaining a capability hides a process's environment. On Podman, every user already has NET_RAW.
CAP_KILL = 5


def strix_like_image(engine, programs=(), files=None):
    """Like Strix's, it has the user `pentester` (1000), `sudo`, and a program with a file
    capability, /opt/capable/sleep. Its entrypoint gives that user the host's ids, starts
    `caido-cli`, writes the proxy settings and ~/ca, and only then runs the command."""
    folder = {"type": tarfile.DIRTYPE, "uid": 1000, "gid": 1000}
    capability = struct.pack("<5I", 0x02000001, 1 << CAP_KILL, 0, 0, 0).decode()
    sudo, caido = suite.TEST_BIN / "sandman-sudo", suite.TEST_BIN / "fake-caido"
    return engine.image(
        programs=[shutil.which("curl"), sudo, caido, *programs],
        files={
            "/entrypoint": STRIX_ENTRYPOINT,
            "/etc/passwd": b"root:x:0:0::/:\npentester:x:1000:1000::/home/pentester:\n",
            "/etc/group": b"root:x:0:\npentester:x:1000:\n",
            "/etc/profile.d": b"",
            "/home/pentester": b"",
            "/workspace": b"",
            "/opt/capable/sleep": Path(shutil.which("busybox")).read_bytes(),
            "/usr/local/bin/sudo": sudo.read_bytes(),
            "/usr/local/bin/caido-cli": caido.read_bytes(),
            **(files or {}),
        },
        headers={
            "/etc/profile.d": {"type": tarfile.DIRTYPE},
            "/home/pentester": folder,
            "/workspace": folder,
            "/opt/capable/sleep": {"pax_headers": {"SCHILY.xattr.security.capability": capability}},
            "/usr/local/bin/sudo": {"mode": 0o4755},
        },
        changes=['ENTRYPOINT ["/entrypoint"]', "USER pentester", "WORKDIR /workspace"],
    )
