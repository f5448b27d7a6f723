# shellcheck shell=bash
# Completion of reapcheck in bash. The command itself says what fits.

_reapcheck() {
    local line=${COMP_LINE:0:COMP_POINT} word words=() gap also stem
    # Bash cuts words at = and :, so those that no space parts are joined again.
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        gap=${line%%[![:space:]]*}
        line=${line#"$gap"}
        if [[ -n $gap || ${#words[@]} == 0 ]]; then words+=(""); fi
        words[${#words[@]} - 1]+=${line:0:${#word}}
        line=${line:${#word}}
    done
    COMPREPLY=()
    {
        IFS=$'\t' read -r also stem
        while IFS=$'\t' read -r word _; do COMPREPLY+=("${2%"$stem"}$word"); done
    } < <("${1/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)
    case $also in
    files) also='file' ;;
    folders) also='directory' ;;
    programs) also='command' ;;
    *) return 0 ;;
    esac
    compopt -o filenames
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -A $also -- "$2")
}

complete -F _reapcheck reapcheck
