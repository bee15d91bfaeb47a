# zsh complete.zsh PREFIX LINE prints what Tab offers at the end of the line.
# zsh completes only on a terminal, so a second one runs on a pseudo-terminal, and writes every match into the line.

zmodload zsh/zpty
export TERM=dumb
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1}/share/zsh/site-functions \$fpath); autoload compinit; compinit -u -d ${(q)HOME}/zcompdump"
zpty -w shell '_every() { _main_complete _complete; compstate[insert]=all; compstate[list]= }; zle -C every complete-word _every'
zpty -w shell 'report() { zle every; print -r -- "<""<$BUFFER>"">"; exit }; zle -N report; bindkey "^I" report; echo RE""ADY'
zpty -r shell output '*READY*'
zpty -w -n shell "$2"$'\t'
zpty -r shell output '*<<*>>*'
line=${${output##*<<}%%>>*}
print -rl -- ${=line#${2% *} }
