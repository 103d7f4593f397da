#!/usr/bin/env bash
# Usage: notices.sh DEPS
# Prints the copyright notices and licences of the libraries that the static binary holds.
set -euo pipefail

# These two are built from source packages, whose binary packages carry the same notices.
"$(dirname "${BASH_SOURCE[0]}")/packages.sh" 'libcurl4|libcurl4t64' libcjson1

owner() {
	dpkg-query --search "$(realpath "$1")" | cut -d : -f 1
}

packages=(libcjson1)
for package in libcurl4 libcurl4t64; do
	[[ ! -e /usr/share/doc/$package/copyright ]] || packages+=("$package")
done
while read -r library; do
	packages+=("$(owner "$library")")
done < <(grep '^/.*\.a$' "$1/link-flags" && gcc -print-file-name=libc.a && gcc -print-libgcc-file-name)

notices=$(printf '%s\n' "${packages[@]}" | sort -u | while read -r package; do
	printf '\n======== %s ========\n\n' "$(dpkg-query -W -f '${source:Package} ${source:Version}' "$package")"
	cat "/usr/share/doc/$package/copyright" || exit
done)

# shellcheck disable=SC1091
echo "kreplay is linked statically with the libraries below, as $(. /etc/os-release && echo "$PRETTY_NAME")
packages them. Their source is in that distribution's source packages. To link kreplay with other
versions of them, run make in kreplay's source, which each release includes."
echo "$notices"
grep -o '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' <<<"$notices" | sort -u | while read -r licence; do
	[[ ! -f $licence ]] || printf '\n======== %s ========\n\n%s\n' "$licence" "$(<"$licence")"
done
