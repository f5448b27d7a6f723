# shellcheck shell=bash
# What forms.bash reads in.

api=(curl -s -o /dev/null --unix-socket "$REAPCHECK_SOCKET" http://docker/volumes/create --json)

volume() {
    "${api[@]}" "{\"Name\": \"$1\"}" # @all:volume
}

on_exit() {
    trap 'volume "exit-$?"' EXIT # @exit-3:on_exit
}

volume sourced # @sourced:<script>
