# shellcheck shell=bash
# Completion for reapcheck and sandman. Commands and options are read from --help, and scenarios
# and calls from `reapcheck list`, so they are those of the version that is installed.

# The word being completed and the program are in $word and $program throughout.
_reapcheck_offer() {
    local candidate
    while IFS= read -r candidate; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
    done
}

_reapcheck_offer_files() {
    compopt -o filenames 2>/dev/null
    _reapcheck_offer < <(compgen "${1:--f}" -- "$word")
}

# Prints "--option" or "--option VALUE" for each option of a command.
_reapcheck_options() {
    "$program" "$1" --help 2>/dev/null | sed -nE '
        s/^  --help, --version .*/--help\n--version/p
        s/^  (-[A-Za-z], |    )?(--[a-z-]+( [A-Z][^ ]*| unix:[^ ]*)?)([ [].*|$)/\2/p'
}

_reapcheck_list() {
    "$program" list "$1" 2>/dev/null | cut -d ' ' -f 1
}

_reapcheck_value() {
    case $1 in
    FILE | PATH) _reapcheck_offer_files ;;
    FOLDER | DIR*) _reapcheck_offer_files -d ;;
    RULE)
        word=${word#[\'\"]}
        compopt -o nospace 2>/dev/null
        _reapcheck_offer < <(_reapcheck_list calls)
        ;;
    KIND*) _reapcheck_offer < <(printf '%s\n' container network volume socket process memory descriptor image exec file) ;;
    esac
}

_reapcheck_operand() {
    case $1 in
    list) _reapcheck_offer < <(printf '%s\n' calls steps scenarios images) ;;
    compare) _reapcheck_offer_files ;;
    run | serve)
        # Each scenario, and its class.
        _reapcheck_offer < <(_reapcheck_list scenarios | sed 'p; s|/.*||' | sort -u)
        _reapcheck_offer_files
        ;;
    esac
}

_reapcheck() {
    local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]} value i
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        # sandman's command runs in the sandbox, whose files are not ours to see.
        [[ $program != *sandman ]] || return 0
        if ((i + 1 == COMP_CWORD)); then _reapcheck_offer_files -c; else _reapcheck_offer_files; fi
        return 0
    done
    if ((COMP_CWORD == 1)); then
        _reapcheck_offer < <("$program" --help | sed -nE 's/^  ([a-z]+)  +[A-Za-z].*/\1/p; $a--help\n--version')
        return 0
    fi
    # Bash splits --json=FILE into three words.
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    value=$(_reapcheck_options "$command" | while read -r i value; do [[ $i != "$before" ]] || echo "$value"; done)
    if [[ -n $value ]]; then
        _reapcheck_value "$value"
    elif [[ $word == -* || $program == *sandman || $command == explore || $command == record ]]; then
        _reapcheck_offer < <(_reapcheck_options "$command" | cut -d ' ' -f 1)
    else
        _reapcheck_operand "$command"
    fi
}

complete -F _reapcheck reapcheck sandman
