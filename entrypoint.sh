#!/usr/bin/env bash
# Usage: entrypoint.sh [STEP]
# The action's steps. Each gets the binary, and NVRTC if it compiles.
#
#   ci (default), gate, status, merge  become the command of that name
#   record      captures the user's command
#   recapture   captures it on the commit that the change is built on
#   fetch       downloads the baseline, for recapture or regenerate
#   regenerate  replays the baseline through the user's generator
#
#   KREPLAY_RUN            for record and recapture: the command
#   KREPLAY_FOLDER         for record: where its capture goes; empty is a temporary folder
#   KREPLAY_MODE           for record: the action's mode
#   KREPLAY_COMMIT         for recapture: that commit
#   KREPLAY_GENERATOR      for fetch: not empty if regenerate is to follow
#   KREPLAY_BASELINE       for regenerate: the folder that fetch filled
#   KREPLAY_OPTION_<NAME>  passed on as --<name>, unless empty
#   KREPLAY_CUDA_VERSION   the NVRTC to install with pip; empty prefers the runner's own
#   KREPLAY_BINARY         a ready-made kreplay, instead of a release or a build
set -euo pipefail

action=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
temp=${RUNNER_TEMP:-${TMPDIR:-/tmp}}
cache=${RUNNER_TOOL_CACHE:-$temp}/kreplay
mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]] || cache=$temp/kreplay

# Only kreplay gets the token: not the compiler, apt or pip.
token=${GITHUB_TOKEN:-}
unset GITHUB_TOKEN INPUT_TOKEN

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
mode=${KREPLAY_MODE:-compare}
[[ $step != gate ]] || set_output allowed false
case $mode in
compare) ;;
capture) [[ -n ${KREPLAY_RUN:-} ]] || fail "mode: capture needs run." ;;
install) [[ -z ${KREPLAY_RUN:-} ]] || fail "mode: install runs nothing; leave out run." ;;
*) fail "mode must be compare, capture, install, gate, status or merge." ;;
esac

kreplay=${KREPLAY_BINARY:-}
if [[ -z $kreplay ]]; then
	kreplay=$("$action/scripts/binary.sh" "$cache" "$temp") ||
		fail "The build failed; see the log above. It needs Debian or Ubuntu and root or sudo. \
Elsewhere, use a released version of the action, or set KREPLAY_BINARY to a kreplay."
fi
[[ -f $kreplay && -x $kreplay ]] || fail "KREPLAY_BINARY does not name an executable file."

# The action's own steps restore and save this folder.
[[ $step != ci ]] || KREPLAY_OPTION_CACHE=${KREPLAY_OPTION_CACHE:-$temp/kreplay-cache}
[[ ${KREPLAY_OPTION_CACHE:-} != false ]] || unset KREPLAY_OPTION_CACHE

arguments=()
for variable in "${!KREPLAY_OPTION_@}"; do
	name=${variable#KREPLAY_OPTION_}
	name=${name,,}
	[[ -z ${!variable} ]] || arguments+=("--${name//_/-}=${!variable}")
done

publish() {
	report=$(mktemp -d "$temp/kreplay-report.XXXXXX")
	set_output report "$report"
	GITHUB_TOKEN=$token exec "$kreplay" "$1" "${arguments[@]}" --json "$report/report.json" \
		--html "$report/report.html" --summary "$report/report.md"
}

case $step in
gate | status) GITHUB_TOKEN=$token exec "$kreplay" "$step" "${arguments[@]}" ;;
merge) publish merge ;;
esac

# Neither of these fails the action: the main step finds what they left undone, and reports it.
if [[ $step == fetch ]]; then
	folder=$(mktemp -d "$temp/kreplay-baseline.XXXXXX")
	set_output baseline "$folder/baseline"
	[[ -z ${KREPLAY_GENERATOR:-} ]] || set_output regenerated "$folder/regenerated"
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

command=${KREPLAY_RUN:-}
folder=${KREPLAY_FOLDER:-}
commit=${KREPLAY_COMMIT:-}
if [[ $step == record || $step == recapture ]]; then
	[[ -n $folder ]] || folder=$(mktemp -d "$temp/kreplay-capture.XXXXXX")
	unset KREPLAY_RUN KREPLAY_FOLDER KREPLAY_MODE KREPLAY_COMMIT "${!KREPLAY_OPTION_@}"
	capture=("$kreplay" capture --output="$folder" "${arguments[@]}" --
		bash --noprofile --norc -e -o pipefail -c "$command")
fi

if [[ $step == record ]]; then
	set_output capture "$folder"
	set_output here true
	[[ $mode != capture ]] || set_output verdict ""
	exec "${capture[@]}"
fi

# In the workspace itself, since an editable install would keep importing the head from there. If
# the base cannot be had, the main step says so.
if [[ $step == recapture ]]; then
	git=(git -c "safe.directory=$PWD" -c advice.detachedHead=false)
	if head=$("${git[@]}" symbolic-ref --quiet --short HEAD || "${git[@]}" rev-parse HEAD) &&
		{ "${git[@]}" cat-file -e "$commit" 2>/dev/null ||
			"${git[@]}" fetch --quiet --no-tags --depth=1 origin "$commit"; } &&
		"${git[@]}" checkout --quiet --recurse-submodules --detach "$commit"; then
		"${capture[@]}" || true
		"${git[@]}" checkout --quiet --recurse-submodules "$head" -- ||
			fail "The head could not be checked out again: run must leave tracked files alone."
		set_output capture "$folder"
	fi
	set_output verdict ""
	exit 0
fi

publish ci
