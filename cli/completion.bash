# Bash completion for umsim. It asks the program, so it knows every command, option and preset.

_umsim_names() {
    "${COMP_WORDS[0]}" list "$1" 2>/dev/null | sed -n 's/^\([a-z][^ ]*\) .*/\1/p'
}

_umsim() {
    local typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=("${COMP_WORDS[@]:1:1}") words= done=
    [[ ${command[0]} == trace ]] && command=("${COMP_WORDS[@]:1:2}")
    if ((COMP_CWORD == 1)); then
        words=$("${COMP_WORDS[0]}" --help | sed -n 's/^  \([a-z]*\) .*/\1/p' | uniq)
    else
        case $previous:$typed in
        trace:*) words='info convert' ;;
        list:*) words='policies roles systems workloads suites keys' ;;
        --system:*) words=$(_umsim_names systems) ;;
        --gpu-model:*) words="p100 v100 a100 h100 h200 $(_umsim_names systems)" ;;
        --policy:*+* ) words="$(_umsim_names roles) $(_umsim_names policies)" ;;
        --policy:* | --baseline:*) words=$(_umsim_names policies) ;;
        --fidelity:*) words='detailed fast' ;;
        --set:*) words=$(_umsim_names keys | sed 's/$/=/') ;;
        *:-*) words=$("${COMP_WORDS[0]}" "${command[@]}" --help 2>/dev/null | grep -o -e ' --[a-z-]*' | sort -u) ;;
        esac
    fi
    # Lists go on after a comma or a plus.
    [[ $typed == *[,+]* ]] && done=${typed%"${typed##*[,+]}"}
    mapfile -t COMPREPLY < <(compgen -P "$done" -W "$words" -- "${typed#"$done"}")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _umsim umsim
