# fish complete.fish PREFIX LINE prints what Tab offers at the end of the line.

set PATH $argv[1]/bin $PATH
set fish_complete_path $argv[1]/share/fish/vendor_completions.d
complete --do-complete $argv[2] | string replace --regex '\t.*' ''
