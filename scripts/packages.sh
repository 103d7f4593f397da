#!/usr/bin/env bash
# Usage: packages.sh PACKAGE...
# Installs the Debian or Ubuntu packages that are missing, as root or through sudo.
# "a|b" means a, or b where the distribution has no a.
set -euo pipefail

installed() {
	local name
	for name in ${1//|/ }; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] && return
	done
	return 1
}

first_available() {
	local name
	for name in ${1//|/ }; do
		[[ -n $(apt-cache madison "$name") ]] && break
	done
	echo "$name"
}

apt_as_root() {
	local sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

if ! command -v apt-get >/dev/null; then
	echo "kreplay's set-up needs Debian or Ubuntu, to install: $*" >&2
	exit 1
fi

# Parallel make may start several of these, and "apt-get update" does not wait for its lock.
exec 9<"${BASH_SOURCE[0]}"
flock 9

missing=()
for package in "$@"; do
	installed "$package" || missing+=("$package")
done
((${#missing[@]})) || exit 0

if ((EUID != 0)) && ! command -v sudo >/dev/null; then
	echo "Neither root nor sudo. Ask an administrator to install: ${missing[*]%%|*}" >&2
	exit 1
fi

echo "Installing ${missing[*]}" >&2
# One unreachable third-party source fails the update but rarely the installation.
apt_as_root update >&2 || true
names=()
for package in "${missing[@]}"; do
	names+=("$(first_available "$package")")
done
apt_as_root install -y --no-install-recommends "${names[@]}" >/dev/null 9<&-
