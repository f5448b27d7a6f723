# shellcheck shell=bash disable=SC2034
# What the scripts here share. Sourcing it moves to the top of the checkout.
set -euo pipefail

script=$(basename "$(cd "$(dirname "$0")" && pwd)")/$(basename "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cores=$(nproc)

fail() {
    echo "$script: $1" >&2
    exit "${2:-2}"
}

# Each entry is PACKAGE=SIGN: a Debian package, and what shows on any system that it is there. A
# sign is a command, pc:MODULE for pkg-config, h:HEADER, py:MODULE, or a path that may hold *. On
# either side, | stands between alternatives, of which the first is preferred.
build_packages=(
    gcc=cc libc6-dev=h:stdio.h cmake=cmake ninja-build=ninja pkg-config=pkg-config
    libcurl4-openssl-dev=pc:libcurl libcjson-dev=pc:libcjson libuv1-dev=pc:libuv
    libarchive-dev=pc:libarchive libpcre2-dev=pc:libpcre2-8 libdw-dev=pc:libdw
    'libllhttp-dev|libhttp-parser-dev=pc:libllhttp >= 9.1|h:http_parser.h'
)
test_packages=(
    "${build_packages[@]}" libcmocka-dev=pc:cmocka python3=py:http.client valgrind=valgrind
    curl=curl nodejs=node git=git groff-base=groff openssl=openssl procps=ps
)
# Versions of clang-format disagree, so it is the one that both Debian 12 and 13 have.
lint_packages=(
    clang-format-19=clang-format-19 clang-tidy=clang-tidy shellcheck=shellcheck
    python3-venv=py:ensurepip
)
# For the tests of stacks in those languages, which are skipped without them.
compiler_packages=('g++=c++' rustc=rustc golang-go=go)
packaging_packages=(
    dpkg-dev=dpkg-shlibdeps file=file patchelf=patchelf
    python3-wheel=/usr/lib/python3/dist-packages/wheel
)
long_test_packages=(
    "${packaging_packages[@]}" python3-venv=py:ensurepip busybox-static=busybox ncat=ncat zsh=zsh
    fish=fish
)

present() {
    case $1 in
    *'|'*) present "${1%%|*}" || present "${1#*|}" ;;
    pc:*) pkg-config --exists "${1#pc:}" ;;
    h:*) echo "#include <${1#h:}>" | cc -E - ;;
    py:*) python3 -c "import ${1#py:}" ;;
    /*) compgen -G "$1" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

# need ENTRY...: installs what is missing with apt. Without apt, or the right to use it, names it.
need() {
    local entry missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    for entry; do
        present "${entry#*=}" || missing+=("${entry%%=*}")
    done
    ((${#missing[@]})) || return 0
    present apt-get || fail "install what Debian calls ${missing[*]}, then run this again"
    if ((EUID != 0)); then
        present sudo || fail "as root, run: apt-get satisfy ${missing[*]@Q}"
        apt=(sudo "${apt[@]}")
    fi
    echo "$script: installing ${missing[*]}"
    # One source that is out of reach should not stop an install from the others.
    "${apt[@]}" update || true
    "${apt[@]}" satisfy --yes --no-install-recommends "${missing[@]}" >/dev/null ||
        fail "apt could not install ${missing[*]}"
}

# configure FOLDER [CMAKE-OPTION...]. A folder that is there already keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S . -B "$1" --log-level=WARNING "${@:2}"
}

# build FOLDER [CMAKE-OPTION...]
build() {
    configure "$@"
    cmake --build "$1" --parallel "$cores" | if [ -t 1 ]; then cat; else sed '/^\[[0-9]*\/[0-9]*\] /d'; fi
}

# run_tests FOLDER [CTEST-OPTION...]. With REAPCHECK_TEST_NO_SKIPS set, a skipped test fails it.
run_tests() {
    local log=$PWD/$1/ctest.log ctest=(env "--default-signal=INT,QUIT,HUP" ctest)
    # A background job ignores signals that the tests send. Not every env can undo that.
    "${ctest[@]}" --version >/dev/null 2>&1 || ctest=(ctest)
    # Tests spend part of their time waiting, so one more runs than there are cores.
    (cd "$1" && "${ctest[@]}" --parallel $((cores + 1)) --output-on-failure --no-tests=error "${@:2}") |
        tee "$log" || return
    if [ -n "${REAPCHECK_TEST_NO_SKIPS-}" ] && grep -F '(Skipped)' "$log"; then
        fail "these tests were skipped, and here all of them must run" 1
    fi
}

clock() {
    printf '%d:%02d' $(($1 / 60)) $(($1 % 60))
}

# timed NAME COMMAND...
timed() {
    local began=$SECONDS
    "${@:2}"
    echo "$script: $1 took $(clock $((SECONDS - began)))"
}
