# bash complete.bash PREFIX LINE prints what Tab offers at the end of the line.
# shellcheck shell=bash disable=SC1091,SC2034

source /usr/share/bash-completion/bash_completion
XDG_DATA_DIRS=$1/share __load_completion steno

COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 != *" " ]] || COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
compopt() { :; } # it fails outside a real completion
_steno
printf '%s\n' "${COMPREPLY[@]}"
