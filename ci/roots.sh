# shellcheck shell=bash
# Debian roots: making one, and running a command in it. Source common.sh first.

declare -A suites=([12]=bookworm [13]=trixie [testing]=testing)
newest_stable=trixie
roots=$PWD/build-roots
mirror=
source_options=

# read_root_option WORD...: returns 1 if the option took the next word as its value.
read_root_option() {
    case $1 in
    --snapshot) source_options='[check-valid-until=no]' && return 0 ;;
    --mirror) mirror=${2-} ;;
    --folder) roots=${2-} ;;
    *) fail "cannot make sense of '$1'; the usage is at the top of this script" ;;
    esac
    [ -n "${2-}" ] || fail "$1 needs a value"
    return 1
}

prepare_roots() {
    ((EUID == 0)) || fail "only root can make a Debian root"
    need debootstrap=debootstrap debian-archive-keyring=/usr/share/keyrings/debian-archive-keyring.* git=git
    # shellcheck disable=SC2016
    [ -n "$mirror" ] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p) || true
    [ -n "$mirror" ] || fail "apt knows no Debian mirror; run apt-get update, or name one with --mirror"
    mkdir -p "$roots"
    roots=$(realpath "$roots")
}

# enter ROOT COMMAND...: its mounts and processes are its own, and end with it. A chroot would not
# do, because the kernel refuses a user namespace to a process in one.
enter() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --kill-child bash -ec '
        mount --bind "$0" "$0"
        cd "$0"
        mount -t proc proc proc
        mount --rbind /dev dev
        mount --rbind /sys sys
        mount -t tmpfs -o mode=755 run run
        pivot_root . mnt
        hash -r
        umount --lazy /mnt
        env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "$@"
        exit' "$@" </dev/null
}

# ROOT.made says that a root is ours, and once it is finished, of which release.
forget_root() {
    [ ! -e "$1" ] || [ -e "$1.made" ] || fail "$1 is in the way: this script did not make it"
    : >"$1.made"
    rm -rf --one-file-system "$1"
}

# make_root ROOT RELEASE: does nothing if that was done before.
make_root() {
    local root=$1 suite=${suites[$2]}
    [ ! -s "$root.made" ] || return 0
    forget_root "$root"
    # Testing is reached by an upgrade, since an older debootstrap does not know its base packages.
    debootstrap --variant=minbase "${suite/testing/$newest_stable}" "$root" "$mirror"
    echo "deb $source_options $mirror $suite main" >"$root/etc/apt/sources.list"
    cp /etc/hosts /etc/resolv.conf "$root/etc"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/quick"
    enter "$root" apt-get -qq update
    enter "$root" apt-get -qq --yes dist-upgrade
    echo "$2" >"$root.made"
}
