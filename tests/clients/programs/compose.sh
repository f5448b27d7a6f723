#!/bin/sh
# A project's life through Docker Compose.
set -eu
: "${REAPCHECK_SOCKET:?run this program under reapcheck}"
COMPOSE_FILE=$(dirname "$0")/compose.yaml
export COMPOSE_FILE

expect() {
    [ "$1" = "$2" ] || { echo "got '$1', not '$2'" >&2 && exit 1; }
}

docker-compose up --detach --wait
expect "$(docker-compose ps --services --status running | sort | xargs)" "db web"
expect "$(docker-compose port web 80 | cut -d: -f1)" 127.0.0.1
expect "$(docker-compose logs --no-log-prefix db)" ready
expect "$(docker-compose exec -T web echo inside)" inside
expect "$(docker-compose run --rm -T web echo once)" once
docker-compose stop
expect "$(docker-compose ps --quiet)" ""

if [ "${1-}" != --no-clean-up ]; then
    docker-compose down --volumes
fi
