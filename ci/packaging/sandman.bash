# shellcheck shell=bash
# Completion of sandman in bash, from its own help. Where it offers nothing, bash offers files.

_sandman() {
    local words=
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')
    elif [[ $2 == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _sandman sandman
