#!/bin/sh
# The program of the stored runs: sh program.sh tidy|messy|early|hangs|dies
call() {
    curl -q --silent --fail --noproxy '*' --unix-socket "$REAPCHECK_SOCKET" --output /dev/null \
        --header 'Content-Type: application/json' --request "$1" --data "${3-}" "http://docker$2"
}

if [ "$1" = early ]; then
    call POST '/containers/create?name=box' '{"Image": "busybox"}' &
    call GET '/_reapcheck/parked?call=container.create&timeout=60s'
    call DELETE '/containers/box?force=1'
    wait
    exit
fi

call POST '/containers/create?name=box' '{"Image": "busybox"}' || exit 4
echo "made box"
case $1 in
tidy)
    call POST /containers/box/start || exit 5
    call DELETE '/containers/box?force=1&v=1' || exit 6
    ;;
messy)
    call POST /volumes/create '{"Name": "cache-1"}'
    call POST /networks/create '{"Name": "net"}'
    call POST '/containers/create?name=brief' '{"Image": "busybox", "HostConfig": {"AutoRemove": true}}'
    call DELETE '/containers/brief?force=1'
    call DELETE '/containers/box?force=1&v=1'
    call GET /swarm
    exit 7
    ;;
hangs) exec sleep 600 ;;
dies) kill -KILL $$ ;;
esac
