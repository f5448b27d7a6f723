#!/bin/bash
# Leaks a volume in each way in which bash can come to a command.
# shellcheck disable=SC1091,SC2154,SC2317
set -euo pipefail
IFS=:
cd "$(dirname "$0")"
. ./library.bash # @sourced:<script>
cd /

inner() {
    volume function # @function:inner
}

main() {
    inner # @function:main
}

handler() {
    volume signal # @signal:handler
}

returning() {
    trap 'volume "return-$when"' RETURN # @return-late:returning
    when=early
    helper
    when=late
}

helper() {
    true
}

fail() {
    exit 3
}

main # @function:<script>
"${api[@]}" '{"Name": "plain"}' # @plain:<script>
_=$(volume substituted) # @substituted
_=$(
    true
    "${api[@]}" '{"Name": "long"}' # @long
    true
)
volume left | # @left
    "${api[@]}" '{"Name": "right"}' # @right
"${api[@]}" '{"Name": "background"}' & # @background
wait
(exec "${api[@]}" '{"Name": "replaced"}') # @replaced
echo '{"Name":"wrapped"}' | timeout 200 xargs -0 "${api[@]}" # @wrapped
trap handler USR1 # @signal:<script>
kill -USR1 $$
returning
trap - RETURN
trap 'seen=$BASH_COMMAND' DEBUG
volume "debug-${seen%% *}" # @debug-volume
trap - DEBUG
mkdir -p "$TMPDIR/last-word" && volume "${_##*/}" # @last-word
on_exit
fail
