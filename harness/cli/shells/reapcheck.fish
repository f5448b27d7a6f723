# Completion of reapcheck in fish. The command itself says what fits.

function __reapcheck_complete
    set -l words (commandline -opc)
    set -l token (commandline -ct | string unescape)
    set -l lines ($words[1] __complete $words[2..] "$token" 2>/dev/null)
    set -l head (string split -m 1 \t -- $lines[1])
    set -l kept (string sub -l (math (string length -- "$token") - (string length -- "$head[2]")) -- "$token")
    set -l offers $lines[2..]
    switch "$head[1]"
        case files
            set -a offers (__fish_complete_path "$head[2]")
        case folders
            set -a offers (__fish_complete_directories "$head[2]")
        case programs
            set -a offers (complete -C (string escape -- "$head[2]"))
    end
    string join \n -- "$kept"$offers
end

complete -c reapcheck -f -a '(__reapcheck_complete)'
