#!/bin/bash
# Leaves its volume on any error, and on Ctrl-C.
set -e
engine() {
    curl --silent --fail --noproxy '*' --unix-socket "$REAPCHECK_SOCKET" "$@"
}

engine --header 'Content-Type: application/json' --data '{"Name": "work"}' http://d/volumes/create
engine http://d/volumes/work
engine --request DELETE http://d/volumes/work
