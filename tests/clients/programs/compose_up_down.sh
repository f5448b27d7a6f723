#!/bin/sh
# `up`, and then `down` on every way out.
set -eu
: "${REAPCHECK_SOCKET:?run this program under reapcheck}"
COMPOSE_FILE=$(dirname "$0")/compose.yaml
export COMPOSE_FILE

trap 'docker-compose down --volumes' EXIT
trap 'exit 1' INT TERM
docker-compose up --detach db
