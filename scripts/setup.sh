# shellcheck shell=bash
# Functions that get a machine ready, and that the scripts share. They write only to standard error, and leave
# the working directory alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/build/venv
# shellcheck disable=SC2034 # for the scripts that test
test_models=${STENO_TEST_MODELS:-${XDG_CACHE_HOME:-$HOME/.cache}/steno-test-models}
sample_words="your computer can turn speech into text"

say() {
    printf 'steno: %s\n' "$*" >&2
}

die() {
    say "$*"
    exit 1
}

has() {
    command -v "$1"
}

# Runs a command, and shows its output only if it fails, less Ninja's lines of progress.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    sed '\|^\[[0-9]*/[0-9]*\] |d' <<<"$output" >&2
    return 1
}

# Runs a command that transcribes samples/hello.wav, with or without times before its lines.
expect_words() {
    local text
    text=$("$@" | sed -E 's/^[0-9. ]+//' | tr -s '\n ' ' ')
    [[ $text == *"$sample_words"* ]] || die "$* heard: $text"
}

# Runs a command while no other script changes build/.
exclusively() {
    mkdir -p "$root/build"
    (
        if has flock >/dev/null; then flock 9; fi
        "$@" 9>&-
    ) 9>"$root/build/.lock"
}

# Reads lines of a Debian package and a command that succeeds if its contents are there, from whatever source.
# Installs those that are missing.
require_packages() {
    local package probe missing=() as_root=()
    while read -r package probe; do
        eval "$probe" >/dev/null 2>&1 </dev/null || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    has apt-get >/dev/null ||
        die "install this system's equivalents of these Debian packages (see docs/building.md): ${missing[*]}"
    if [ "$(id -u)" -ne 0 ]; then
        has sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
    # A stale third-party source fails the update without harming the distribution's own lists.
    "${apt[@]}" update >/dev/null 2>&1 </dev/null || true
    quietly "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
        die "cannot install ${missing[*]}"
}

require_build_packages() {
    require_packages <<'END'
gcc                  has "${CC:-cc}"
cmake                has cmake
ninja-build          has ninja
pkgconf              has pkg-config
zlib1g-dev           pkg-config zlib
libutf8proc-dev      pkg-config libutf8proc
libspeexdsp-dev      pkg-config speexdsp
libjansson-dev       pkg-config jansson
libvulkan-dev        pkg-config vulkan || [ -d "${VULKAN_SDK:-}" ]
libavformat-dev      pkg-config libavformat
libavcodec-dev       pkg-config libavcodec
libswresample-dev    pkg-config libswresample
libcurl4-openssl-dev pkg-config libcurl
nettle-dev           pkg-config nettle
libmicrohttpd-dev    pkg-config libmicrohttpd
libwslay-dev         pkg-config libwslay || [ -f /usr/include/wslay/wslay.h ]
ca-certificates      ! has apt-get || [ -f /etc/ssl/certs/ca-certificates.crt ]
END
}

require_test_packages() {
    require_packages <<'END'
libcmocka-dev           pkg-config cmocka
ffmpeg                  has ffmpeg
curl                    has curl
haproxy                 has haproxy || [ -x /usr/sbin/haproxy ]
libsdl2-2.0-0           ! has apt-get || ls /usr/lib/*/libSDL2-2.0.so.0
mesa-vulkan-drivers     ! has apt-get || ls /usr/share/vulkan/icd.d/lvp_icd*.json
vulkan-validationlayers ! has apt-get || ls /usr/share/vulkan/explicit_layer.d/*khronos_validation.json
END
}

# require_python FILE installs a file of pinned requirements into build/venv.
require_python() {
    local installed=$venv/installed-${1//\//-}
    cmp -s "$root/$1" "$installed" && "$venv/bin/python" -c '' && return
    require_packages <<<'python3-venv python3 -c "import ensurepip"'
    say "installing the Python packages of $1 into build/venv"
    quietly python3 -m venv "$venv" || die "cannot make a virtual environment"
    quietly "$venv/bin/python" -m pip install --requirement "$root/$1" || die "cannot install $1"
    cp "$root/$1" "$installed"
}

# configure PRESET does so unless that was done for this very checkout.
configure() {
    local folder=$root/build/$1
    grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$folder/CMakeCache.txt" &&
        [[ -f $folder/build.ninja || -f $folder/Makefile ]] && return
    say "building in build/$1"
    quietly cmake -S "$root" --preset "$1" --fresh -G Ninja
}

# build PRESET [ARGUMENT of cmake --build...]
build() {
    exclusively configure "$1" && exclusively quietly cmake --build "$root/build/$1" "${@:2}" && return
    die "the build of the $1 preset failed"
}
