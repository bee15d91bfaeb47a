#compdef steno

# _steno_offer files|folders|none [WORD...]
_steno_offer() {
    local -a choices
    (( $# > 1 )) && choices+=("values:value:(${*[2,-1]})")
    [[ $1 == files ]] && choices+=('files:file:_files')
    [[ $1 == folders ]] && choices+=('directories:folder:_files -/')
    (( $#choices )) && _alternative $choices
}

# Sets a command's arguments, and the commands below it. Fails for any other words.
_steno_look_up() {
    case $1 in
    # @TABLES@
    *) return 1 ;;
    esac
}

local command=steno
local -a arguments below
while (( CURRENT > 2 )) && _steno_look_up "$command $words[2]"; do
    command+=" $words[2]"
    shift words
    (( CURRENT-- ))
done
_steno_look_up $command
_arguments -s -S : $arguments
