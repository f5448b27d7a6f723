# shellcheck shell=bash
# What bash reads first in a locating run, as its BASH_ENV. Before each command it puts the stack
# in the environment, where stack/bash.c finds it in the command's process:
#
#   REAPCHECK_BASH_STACK = PID, the command's first words, and the FRAME fields of stack/journal.h
#
# The script may have set -e, -u or -x, and any IFS.

__reapcheck_folders=("$PWD")
__reapcheck_traps=()   # the FRAME of each `trap` command
__reapcheck_returns=0  # the depth of the function that has a RETURN trap
__reapcheck_inherits=0 # the script itself wants functions to inherit DEBUG and RETURN traps
__reapcheck_trap=''    # while a trap's action runs: which, and over how many functions
__reapcheck_under=0
# shellcheck disable=SC2016
__reapcheck_debug='{ __reapcheck_step "$LINENO" "$_"; } 2>/dev/null'
export REAPCHECK_BASH_STACK=''

# Sets the caller's `frame` to FUNCNAME[$1] at line $2, or empties it. A relative path is from a
# folder that the script was in at some time.
__reapcheck_frame() {
    local at=$(($1 + 1)) folder
    local file=${BASH_SOURCE[at]-} name=${FUNCNAME[at]-}
    frame=''
    if [[ $file != /* ]]; then
        for folder in "${__reapcheck_folders[@]}"; do
            if [[ -f $folder/$file ]]; then
                file=$folder/$file
                break
            fi
        done
    fi
    if [[ $name == source || ($name == main && $((at + 1)) == "${#FUNCNAME[@]}") ]]; then
        name='<script>'
    fi
    if [[ $file == /* && $file != "${BASH_SOURCE[0]}" ]]; then
        frame=$'\t'$2$'\t'$name$'\t'${file//$'\t'/?}
    fi
}

# $2 is there only to leave $_ as it was.
__reapcheck_step() {
    local line=$1 at frame stack='' command=$BASH_COMMAND end=${#FUNCNAME[@]}
    [[ $PWD == "${__reapcheck_folders[-1]}" ]] || __reapcheck_folders+=("$PWD")
    # In a trap's action, bash counts lines from 1 and keeps the command that was interrupted.
    [[ -z $__reapcheck_trap ]] || end=$((end - __reapcheck_under)) command=''
    for ((at = 1; at < end; at++)); do
        __reapcheck_frame "$at" "$line"
        stack+=$frame line=${BASH_LINENO[at]}
    done
    [[ -z $__reapcheck_trap ]] || stack+=${__reapcheck_traps[__reapcheck_trap]}
    REAPCHECK_BASH_STACK=${command:0:60}
    REAPCHECK_BASH_STACK=$BASHPID$'\t'${REAPCHECK_BASH_STACK//$'\t'/ }$stack
    case $command in
    'trap '[!-]* | 'trap -- '* | 'trap - '*DEBUG*) [[ -o posix ]] || __reapcheck_catch_trap ;;
    'builtin trap '*DEBUG* | 'command trap '*DEBUG*) REAPCHECK_BASH_STACK='' ;;
    'set -'*T* | 'set -'*functrace* | 'shopt -s '*extdebug*) __reapcheck_inherits=1 ;;
    esac
}

# Stands in for the one `trap` command that is about to run. Its action is made to tell that it
# runs, to share the DEBUG trap, and not to be inherited only because of our `set -T`.
__reapcheck_catch_trap() {
    # shellcheck disable=SC2317,SC2064
    trap() {
        unset -f trap
        local frame signal action depth=$((${#FUNCNAME[@]} - 1)) index=${#__reapcheck_traps[@]}
        local here="\${#BASH_SOURCE[@]}" when lines
        [[ ${1-} != -- ]] || shift
        if (($# < 2)); then
            builtin trap -- "$@"
            return
        fi
        __reapcheck_frame 1 "${BASH_LINENO[0]}"
        __reapcheck_traps[index]=$frame
        for signal in "${@:2}"; do
            action=$1 when=1
            case $signal in
            [Dd][Ee][Bb][Uu][Gg])
                when="__reapcheck_inherits || ($here <= $depth && BASH_SUBSHELL == $BASH_SUBSHELL)"
                [[ ${1:--} != - ]] || action=:
                # Only a `case` leaves $? as it was.
                action="case \$(($when)) in 1) $action"$'\n'";; esac; "
                lines=${action//[!$'\n']/}
                action+=${__reapcheck_debug/LINENO/((LINENO - ${#lines}))}
                builtin trap -- "$action" DEBUG
                continue
                ;;
            [Rr][Ee][Tt][Uu][Rr][Nn])
                __reapcheck_returns=$depth
                when="$here <= __reapcheck_returns ? (__reapcheck_returns = $here - 1, 1)"
                when+=" : __reapcheck_inherits"
                ;;
            esac
            if [[ ${1:--} != - ]]; then
                action="case \$((__reapcheck_trap = $index, __reapcheck_under = $here, $when))"
                action+=" in 1) $1"$'\n'";; esac; __reapcheck_trap=''"
            fi
            builtin trap -- "$action" "$signal" || return
        done
    }
}

set -T
# shellcheck disable=SC2064
trap "$__reapcheck_debug" DEBUG
if [[ -n ${REAPCHECK_BASH_ENV-} ]]; then
    # Bash expands that variable before it opens the file.
    eval "__reapcheck_own=\"$REAPCHECK_BASH_ENV\""
    # shellcheck disable=SC1090,SC2154
    [[ ! -r $__reapcheck_own ]] || . "$__reapcheck_own"
fi
