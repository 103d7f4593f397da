#!/usr/bin/env bash
# Usage: gpu-kit.sh PYTHON FOLDER "VERSION..." REQUIREMENTS...
# Downloads the wheels that gpu-test.sh needs into FOLDER/VERSION, for each version of Python.
set -euo pipefail

python=$1
folder=$2
read -ra versions <<<"$3"
shift 3

for version in "${versions[@]}"; do
	rm -rf "${folder:?}/$version"
	# pip judges "python_version <" by the Python that it runs on, so it would miss the last
	# two, which pytest needs on 3.10.
	"$python" -m pip download --quiet --disable-pip-version-check --only-binary :all: \
		--python-version "$version" --dest "$folder/$version" "${@/#/--constraint=}" \
		pytest pytest-xdist numpy ml_dtypes exceptiongroup tomli
done
