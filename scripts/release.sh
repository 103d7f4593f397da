#!/usr/bin/env bash
# Usage: release.sh FOLDER VERSION URL
# Makes a release's commit on top of HEAD, and points the tags vVERSION and vMAJOR at it. The commit
# adds release.txt, which scripts/binary.sh describes, for the binaries in FOLDER. It pushes nothing.
set -euo pipefail

folder=$(realpath "$1")
version=$2
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
	echo "release.sh: '$version' is no version; write one like 1.2.3" >&2
	exit 1
elif git rev-parse -q --verify "refs/tags/v$version" >/dev/null; then
	echo "release.sh: $version is released already" >&2
	exit 1
fi

{
	echo "source $(scripts/source_checksum.sh)"
	echo "url $3"
	for binary in "$folder"/kreplay-linux-*; do
		checksum=$(sha256sum <"$binary")
		echo "${binary##*-} ${checksum%% *}"
	done
} >release.txt

git switch --quiet --detach
git add release.txt
# GitHub refuses a job's token a tag whose workflow files are not those of some branch's tip.
git rm -r --quiet --ignore-unmatch .github/workflows
git commit --quiet --message "Release $version"
git tag "v$version"
git tag --force "v${version%%.*}"
