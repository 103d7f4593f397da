#!/usr/bin/env bash
# Usage: venv.sh FOLDER STAMP REQUIREMENTS...
# Makes the Python environment of the tests and linters, or brings it up to date.
set -euo pipefail

venv=$1
stamp=$2
shift 2

mkdir -p "$venv"
exec 9>"$venv/lock"
flock 9
[[ -e $stamp ]] && exit 0

if [[ ! -x $venv/bin/pip ]]; then
	python3 -c 'import ensurepip' 2>/dev/null ||
		"$(dirname "${BASH_SOURCE[0]}")/packages.sh" python3 python3-venv ca-certificates
	python3 -m venv "$venv"
fi
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check "${@/#/--requirement=}"
touch "$stamp"
