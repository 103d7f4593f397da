#!/usr/bin/env bash
# Usage: wheels.sh FOLDER WHAT REQUIREMENT...
# Installs NVIDIA's wheels in FOLDER, unless it exists. It appears only once it is complete.
set -euo pipefail

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
target=$(realpath -m "$1")
mkdir -p "$(dirname "$target")"
exec 9<"$(dirname "$target")"
flock 9
[[ ! -d $target ]] || exit 0

# In a project's folder, "-m pip" would run that project's pip.py.
cd /
echo "Installing $2 from NVIDIA's wheels" >&2
python=python3
if ! "$python" -m pip --version >/dev/null 2>&1; then
	# An environment that uv made has no pip, and never gets the system's.
	python=/usr/bin/python3
	"$python" -m pip --version >/dev/null 2>&1 ||
		"$scripts/packages.sh" python3 python3-pip ca-certificates
fi
trap 'rm -rf "$target.partial"' EXIT
rm -rf "$target.partial"
PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check \
	--no-warn-conflicts --only-binary :all: --target "$target.partial" "${@:3}" >&2
# NVRTC comes with a second build of itself, which nothing loads and every cache would hold.
find "$target.partial" -name '*.alt.so*' -delete
mv "$target.partial" "$target"
