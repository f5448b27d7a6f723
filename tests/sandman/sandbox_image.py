"""An image like the real sandbox's: its entrypoint starts Caido, and exits if Caido dies."""

import shutil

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
    return engine.image(
        programs=[shutil.which("curl"), suite.TEST_BIN / "fake-caido"],
        files={"/entrypoint": ENTRYPOINT},
        changes=['ENTRYPOINT ["/entrypoint"]', "VOLUME /data"],
    )
