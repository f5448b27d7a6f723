#!/bin/sh
# A container's life, with a network and a volume, through the Docker CLI.
set -eu
: "${REAPCHECK_SOCKET:?run this program under reapcheck}"

expect() {
    [ "$1" = "$2" ] || { echo "got '$1', not '$2'" >&2 && exit 1; }
}

docker version
docker info
docker pull example/app:1
docker network create backend
docker volume create data
docker run --detach --init --name app --network backend --volume data:/data --volume /scratch \
    --publish 127.0.0.1::80 --label role=app example/app:1 sh -c 'echo up; sleep 600'

expect "$(docker ps --filter label=role=app --format '{{.Names}} {{.State}}')" "app running"
expect "$(docker port app 80 | cut -d: -f1)" 127.0.0.1
expect "$(docker logs app)" up
expect "$(echo in | docker exec --interactive app cat)" in
expect "$(docker exec app sh -c 'exit 3' || echo $?)" 3
echo text >"$TMPDIR/sent"
docker cp "$TMPDIR/sent" app:/tmp/file
docker cp app:/tmp/file "$TMPDIR/received"
expect "$(cat "$TMPDIR/received")" text
docker pause app
expect "$(docker inspect --format '{{.State.Status}}' app)" paused
docker unpause app
docker restart app
expect "$(docker run --rm example/app:1 echo once)" once
docker kill app
expect "$(docker wait app)" 137

if [ "${1-}" != --no-clean-up ]; then
    docker rm --volumes app
    docker volume rm data
    docker network rm backend
fi
