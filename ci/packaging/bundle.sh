# shellcheck shell=bash
# Makes an installed prefix carry the libraries that it loads. Source common.sh first.

# Where they and their licences go, under the prefix.
bundled=libexec/reapcheck/lib
licences=share/doc/reapcheck/licences

# These are loaded on first use, so no program names them.
loaded_late=(libarchive.so.13 libdw.so.1)

# binaries_in FOLDER: prints each ELF file, ended by a zero byte.
binaries_in() {
    local file magic
    while IFS= read -r -d '' file; do
        LC_ALL=C read -r -d '' -n 4 magic <"$file" || continue
        [ "$magic" != $'\177ELF' ] || printf '%s\0' "$file"
    done < <(find "$1" -type f -print0)
}

# libraries_of PREFIX: prints the path of each library from outside it that its programs may load.
libraries_of() {
    local files name loaded
    mapfile -d '' files < <(binaries_in "$1")
    for name in "${loaded_late[@]}"; do
        files+=("$(cc -print-file-name="$name")")
        echo "${files[-1]}"
    done
    loaded=$(env -u LD_LIBRARY_PATH ldd "${files[@]}") || return
    ! grep 'not found' <<<"$loaded" >&2 || return
    sed -nE 's/^\t.* => (.*) \(0x[0-9a-f]+\)$/\1/p' <<<"$loaded" | grep -vF "$1/"
}

# owner_of FILE: prints its Debian package. dpkg may know a file in /usr/lib by its place in /lib.
owner_of() {
    local file
    file=$(realpath "$1")
    { dpkg-query --search "$file" || dpkg-query --search "${file#/usr}"; } 2>/dev/null | sed 's/: .*//'
}

# gather_libraries FOLDER PREFIX: makes FOLDER hold what is to be laid over PREFIX.
gather_libraries() {
    local paths path package copy
    paths=$(libraries_of "$2" | sort -u) || fail "cannot tell which libraries the programs load" 1
    mkdir -p "$1/$bundled" "$1/$licences"
    while read -r path; do
        copy=$1/$bundled/${path##*/}
        [ ! -e "$copy" ] || continue
        package=$(owner_of "$path") || fail "$path is from no package, so its licence is unknown" 1
        [[ $package != libc6* ]] || continue
        install -m 644 "$path" "$copy"
        install -m 644 "/usr/share/doc/${package%:*}/copyright" "$1/$licences/${package%:*}.txt"
        dpkg-query --show --showformat "${path##*/}"'\t${Package}\t${source:Package} ${source:Version}\n' "$package"
    done <<<"$paths" >"$1/$licences/index.tsv"
    sed -i '1i library\tpackage\tsource package' "$1/$licences/index.tsv"
    # The packages' files refer to these for the full texts.
    cp -rL /usr/share/common-licenses "$1/$licences"
}

# point_at_libraries PREFIX. An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH, which a user
# may have set for the program under test.
point_at_libraries() {
    local file places own
    own=$(dirname "$(find "$1" -name 'libsandman.so.?')")
    while IFS= read -r -d '' file; do
        places=$(realpath --relative-to "$(dirname "$file")" "$1/$bundled" "$own" | uniq |
            sed "s|^|\$ORIGIN/|" | paste -sd :)
        patchelf --force-rpath --set-rpath "$places" "$file"
    done < <(binaries_in "$1")
}

# glibc_needed PREFIX: prints the oldest version of glibc that has all that the prefix uses.
glibc_needed() {
    binaries_in "$1" | xargs -0 objdump --private-headers |
        sed -nE 's/.* GLIBC_ABI_DT_RELR$/2.36/p; s/.* GLIBC_(2\.[0-9]+).*/\1/p' | sort -V | tail -n 1
}
