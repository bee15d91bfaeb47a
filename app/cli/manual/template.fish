# Completes steno's command lines in fish.

function __steno_is -d 'Whether these words are the command that is being typed'
    set -l command steno
    for word in (commandline -opc)
        contains -- "$command $word" $__steno_commands; and set command "$command $word"
    end
    test "$command" = "$argv"
end

# @TABLES@
