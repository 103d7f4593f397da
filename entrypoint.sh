#!/usr/bin/env bash
# The action's steps. Each gets the binary and NVRTC. The main one then becomes `kreplay ci`, and
# `entrypoint.sh record` runs `kreplay capture`. For a generator, `entrypoint.sh fetch` downloads
# the baseline and `entrypoint.sh regenerate` replays it.
#
#   KREPLAY_RUN            for record: the command
#   KREPLAY_FOLDER         for record: where its capture goes; empty is a temporary folder
#   KREPLAY_MODE           for record: compare, or install to stop once the binary is there
#   KREPLAY_BASELINE       for regenerate: the folder that fetch filled
#   KREPLAY_OPTION_<NAME>  passed on as --<name>, unless empty
#   KREPLAY_CUDA_VERSION   the NVRTC to install with pip; empty prefers the runner's own
#   KREPLAY_BINARY         a ready-made kreplay, instead of a build from this folder's source
set -euo pipefail

action=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
temp=${RUNNER_TEMP:-${TMPDIR:-/tmp}}
cache=${RUNNER_TOOL_CACHE:-$temp}/kreplay
mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]] || cache=$temp/kreplay

# Only kreplay gets the token: not the compiler, apt or pip.
token=${GITHUB_TOKEN:-}
unset GITHUB_TOKEN

set_output() {
	printf '%s=%s\n' "$1" "$2" >>"${GITHUB_OUTPUT:-/dev/null}"
}

fail() {
	echo "::error title=kreplay could not start::$1"
	exit 2
}

# A later value replaces this one, so the output is right however early the step ends.
set_output verdict error

step=${1:-ci}
case ${KREPLAY_MODE:-compare} in
compare) ;;
install) [[ -z ${KREPLAY_RUN:-} ]] || fail "mode: install runs nothing; leave out run." ;;
*) fail "mode must be compare or install." ;;
esac

# Builds in a copy, because the action's folder may be read-only or have spaces in its path.
build() (
	work=$(mktemp -d "$temp/kreplay-build.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	cp -r "$action"/{Makefile,mk,scripts,src} "$work" &&
		{ command -v make >/dev/null || "$work/scripts/packages.sh" make; } &&
		make -C "$work" --silent --jobs "$(nproc)" BUILD=build WERROR= &&
		install -D "$work/build/kreplay" "$1.$$" && mv "$1.$$" "$1"
)

source_checksum() (
	cd "$action"
	find Makefile mk scripts src -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum |
		sha256sum | cut -c 1-16
)

kreplay=${KREPLAY_BINARY:-}
if [[ -z $kreplay ]]; then
	kreplay=$cache/$(source_checksum)-$(uname -m)/kreplay
	if [[ ! -x $kreplay ]]; then
		echo "Building kreplay from source"
		build "$kreplay" || fail "The build failed; see the log above. It needs Debian or Ubuntu \
and root or sudo. Elsewhere, set KREPLAY_BINARY to a kreplay built on such a machine."
	fi
fi
[[ -f $kreplay && -x $kreplay ]] || fail "KREPLAY_BINARY does not name an executable file."

arguments=()
for variable in "${!KREPLAY_OPTION_@}"; do
	name=${variable#KREPLAY_OPTION_}
	name=${name,,}
	[[ -z ${!variable} ]] || arguments+=("--${name//_/-}=${!variable}")
done

# Neither of these fails the action: the main step finds what they left undone, and reports it.
if [[ $step == fetch ]]; then
	folder=$(mktemp -d "$temp/kreplay-generator.XXXXXX")
	set_output baseline "$folder/baseline"
	set_output regenerated "$folder/regenerated"
	GITHUB_TOKEN=$token "$kreplay" fetch --output="$folder/baseline" "${arguments[@]}" || true
	exit 0
elif [[ $step == regenerate ]]; then
	"$kreplay" replay "$KREPLAY_BASELINE" "${arguments[@]}" || true
	exit 0
fi

# Benchmarks alone need no NVRTC.
may_hold_kernels() {
	local capture=${KREPLAY_OPTION_CAPTURE:-}
	if [[ -n ${KREPLAY_OPTION_REGENERATED:-} ]]; then
		[[ -d $KREPLAY_OPTION_REGENERATED ]]
	elif [[ -d $capture ]]; then
		[[ $(ls -- "$capture") != benchmarks ]]
	else
		[[ -e $capture || -z ${KREPLAY_OPTION_BENCHMARKS:-}${KREPLAY_OPTION_CONFIG:-} ]]
	fi
}

if [[ $step == record ]]; then
	set_output path "$(realpath "$kreplay")"
	if [[ -z ${KREPLAY_RUN:-} ]]; then
		set_output verdict ""
		exit 0
	fi
fi

if [[ -n ${KREPLAY_OPTION_NVRTC:-} ]]; then
	[[ -z ${KREPLAY_CUDA_VERSION:-} ]] || fail "Give either nvrtc or cuda-version, not both."
elif may_hold_kernels; then
	nvrtc=$("$action/scripts/nvrtc.sh" "$kreplay" "$cache" "${KREPLAY_CUDA_VERSION:-}") ||
		fail "NVRTC could not be installed; see the log above. Check cuda-version, or set \
nvrtc to a CUDA toolkit on this runner."
	[[ -z $nvrtc ]] || export KREPLAY_NVRTC=$nvrtc
fi

if [[ $step == record ]]; then
	command=$KREPLAY_RUN
	folder=${KREPLAY_FOLDER:-$(mktemp -d "$temp/kreplay-capture.XXXXXX")}
	unset KREPLAY_RUN KREPLAY_FOLDER KREPLAY_MODE "${!KREPLAY_OPTION_@}"
	set_output capture "$folder"
	exec "$kreplay" capture --output="$folder" "${arguments[@]}" -- \
		bash --noprofile --norc -e -o pipefail -c "$command"
fi

report=$(mktemp -d "$temp/kreplay-report.XXXXXX")
set_output report "$report"
arguments+=(--json "$report/report.json" --summary "$report/report.md")

GITHUB_TOKEN=$token exec "$kreplay" ci "${arguments[@]}"
