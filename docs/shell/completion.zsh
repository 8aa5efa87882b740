#compdef @TOOL@
# The options and reports come from the tools' own --help.

if [[ $service == calrec ]]; then
    _arguments -S '(-)1:program:_command_names -e' '*::argument:_files' --
elif (( CURRENT == 2 )); then
    local -a reports
    reports=(${(f)"$(_call_program reports ${words[1]} --help | sed -n 's/^  \([a-z0-9_-]*\)   */\1:/p')"})
    _describe report reports
else
    words=("${words[1]} ${(q)words[2]}" "${(@)words[3,-1]}")
    (( CURRENT-- ))
    _arguments '*:trace:_files' --
fi
