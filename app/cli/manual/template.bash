# Completes steno's command lines in bash, with bash-completion.
# shellcheck shell=bash

# Sets what may follow a command, or a command and an option. Fails for any other words.
_steno_look_up() {
    case $1 in
    # @TABLES@
    *) return 1 ;;
    esac
}

_steno() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s || return

    local command=steno word options='' values='' paths=none
    for word in "${words[@]:1:cword-1}"; do
        [[ $word != -* ]] && _steno_look_up "$command $word" && command+=" $word"
    done
    if [[ $prev != -* ]] || ! _steno_look_up "$command $prev"; then
        _steno_look_up "$command"
        [[ $cur != -* ]] || values=$options paths=none
    fi

    # shellcheck disable=SC2207 # they are plain words, and macOS's bash has no mapfile
    COMPREPLY=($(compgen -W "$values" -- "$cur"))
    case $paths in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
}

complete -F _steno steno
