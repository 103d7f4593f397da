#!/usr/bin/env bash
# Usage: binary.sh CACHE [TEMP]
# Prints the path of the kreplay that this source stands for: a release's, from CACHE or from the
# release itself, or else one built here. Without TEMP it only prints where a built one is kept.
#
# A release's commit holds release.txt, so the ref that pins the action also pins its binaries:
#   source CHECKSUM     of the source that they were built from
#   url URL             where kreplay-linux-ARCH is
#   ARCH SHA256         one line for each
set -euo pipefail

action=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
temp=${2:-}
arch=$(uname -m)
source=$("$action/scripts/source_checksum.sh")
folder=$1/$source-$arch
# The parts inside it need the glibc that they were built with.
built=$folder/$(getconf GNU_LIBC_VERSION 2>/dev/null | tr ' ' - || true)/kreplay

released() {
	[[ -f $action/release.txt ]] && sed -n "s/^$1 //p" "$action/release.txt"
}

is_genuine() {
	[[ -f $1 && $(sha256sum <"$1") == "$(released "$arch")  -" ]]
}

# A job's container may have any one of these, or none.
download() {
	if command -v curl >/dev/null; then
		curl --fail --silent --show-error --location --retry 3 --max-time 120 --output "$2" "$1"
	elif command -v wget >/dev/null; then
		wget --quiet --timeout=30 --output-document="$2" "$1"
	else
		python3 -c 'import socket, sys, urllib.request
socket.setdefaulttimeout(30)
urllib.request.urlretrieve(*sys.argv[1:])' "$1" "$2"
	fi
}

# An earlier job on this runner could have changed the cached file, so it is checked each time.
take_release() {
	is_genuine "$1" && return
	mkdir -p "$folder" && download "$(released url)/kreplay-linux-$arch" "$1.$$" &&
		if is_genuine "$1.$$"; then
			chmod 755 "$1.$$" && mv "$1.$$" "$1" && return
		else
			echo "The download does not have the checksum that release.txt states."
		fi
	rm -f "$1.$$"
	return 1
}

# In a copy, because the action's folder may be read-only or have spaces in its path.
build() (
	work=$(mktemp -d "$temp/kreplay-build.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	cp -r "$action"/{Makefile,mk,scripts,src} "$work" && chmod -R u+w "$work" &&
		{ command -v make >/dev/null || "$work/scripts/packages.sh" make; } &&
		make -C "$work" --silent --jobs "$(nproc)" BUILD=build WERROR= &&
		install -D "$work/build/kreplay" "$1.$$" && mv "$1.$$" "$1"
)

if [[ -n $temp && $(released source) == "$source" && -n $(released "$arch") ]] &&
	take_release "$folder/kreplay-release" >&2; then
	echo "$folder/kreplay-release"
	exit 0
fi
if [[ -n $temp && ! -x $built ]]; then
	echo "Building kreplay from source" >&2
	build "$built" >&2
fi
echo "$built"
