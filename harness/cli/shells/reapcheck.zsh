#compdef reapcheck
# Completion of reapcheck in zsh. The command itself says what fits.

_reapcheck() {
    local -a lines
    lines=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    local also=${lines[1]%%$'\t'*} stem=${lines[1]#*$'\t'} result=1
    shift lines
    lines=("${(@)${(@)lines//:/\\:}/$'\t'/:}")
    [[ $also != words ]] || compset -p $((${#PREFIX} - ${#stem}))
    [[ $also == words ]] || compset -P 1 '--[^=]#='
    _describe reapcheck lines && result=0
    case $also in
    files) _files && result=0 ;;
    folders) _files -/ && result=0 ;;
    programs) _command_names -e && result=0 ;;
    esac
    return result
}

if [[ $funcstack[1] == _reapcheck ]]; then _reapcheck "$@"; else compdef _reapcheck reapcheck; fi
