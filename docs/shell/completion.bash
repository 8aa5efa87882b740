# Completion for calrec and calrep. The options and reports come from the tools' own --help.

_cal_options() {
    "$@" --help 2>/dev/null | grep -E '^ {2,6}-' | grep -oE -- ' --[a-z][a-z-]*' | sort -u
}

_cal_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_calrec() {
    local previous=${COMP_WORDS[COMP_CWORD - 1]} word=${COMP_WORDS[COMP_CWORD]}
    if [[ $previous == -m ]]; then
        _cal_offer "$("$1" --check 2>/dev/null | sed -n '/^Measurements/,$s/^  \([a-z_]*\) *yes$/\1/p')"
    elif [[ $previous == -p ]]; then
        _cal_offer "$(cd /proc && echo [0-9]*)"
    elif [[ $word == -* ]]; then
        _cal_offer "$(_cal_options "$1")"
    elif [[ $word && $word != */* && $previous != -o && $previous != --import ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

_calrep() {
    if ((COMP_CWORD == 1)); then
        _cal_offer "$("$1" --help | sed -n 's/^  \([a-z0-9_-]*\)  .*/\1/p')"
    elif [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
        _cal_offer "$(_cal_options "$1" "${COMP_WORDS[1]}")"
    fi
}

complete -o default -F _calrec calrec
complete -o default -F _calrep calrep
