#!/usr/bin/env bash
# Usage: entrypoint.sh [STEP]
# The action's steps.
#
#   ci (default), gate, status, merge  become the command of that name
#   record      captures the user's command
#   recapture   captures it on the commit that the change is built on
#   fetch       downloads the baseline, for recapture or regenerate
#   regenerate  replays the baseline through the user's generator
#   inventory   says where the binary and NVIDIA's tools are kept, and which are there
#   nvrtc, nvdisasm  are run by kreplay itself when it needs that tool; see src/base/installer.h
#
#   KREPLAY_RUN            for record and recapture: the command
#   KREPLAY_FOLDER         for record: where its capture goes; empty is a temporary folder
#   KREPLAY_MODE           for record: the action's mode
#   KREPLAY_COMMIT         for recapture: that commit
#   KREPLAY_GENERATOR      for fetch: not empty if regenerate is to follow
#   KREPLAY_BASELINE       for regenerate: the folder that fetch filled
#   KREPLAY_OPTION_<NAME>  passed on as --<name>, unless empty
#   KREPLAY_CUDA_VERSION   the NVRTC to install with pip; empty prefers the runner's own
#   KREPLAY_RETENTION_DAYS for ci and merge: what the uploads after them are given
#   KREPLAY_ARTIFACT_NAME  for inventory: each name has its own tools in GitHub's cache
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

# Sets `kreplay`.
find_binary() {
	kreplay=${KREPLAY_BINARY:-}
	if [[ -z $kreplay ]]; then
		kreplay=$("$action/scripts/binary.sh" "$cache" "$temp") ||
			fail "The build failed; see the log above. It needs Debian or Ubuntu and root or sudo. \
Elsewhere, use a released version of the action, or set KREPLAY_BINARY to a kreplay."
	fi
	[[ -f $kreplay && -x $kreplay ]] || fail "KREPLAY_BINARY does not name an executable file."
}

# Sets `kreplay` and its `arguments`.
prepare() {
	local variable name
	find_binary
	arguments=()
	for variable in "${!KREPLAY_OPTION_@}"; do
		name=${variable#KREPLAY_OPTION_}
		name=${name,,}
		[[ -z ${!variable} ]] || arguments+=("--${name//_/-}=${!variable}")
	done
}

# Sets `version`, and `tools`, the folder of NVIDIA's tools.
choose_tools() {
	version=${KREPLAY_CUDA_VERSION:-}
	[[ $version =~ ^(1[2-9](\.[0-9]+)?)?$ ]] ||
		fail "cuda-version must be 12 or newer, written like '12.8' or '13.0'."
	[[ -z $version || -z ${KREPLAY_OPTION_NVRTC:-} ]] ||
		fail "Give either nvrtc or cuda-version, not both."
	# The runner reads an unquoted 13.0 as a number, and passes on 13.
	[[ -z $version || $version == *.* ]] || version+=.0
	tools=$cache/nvidia$version
}

# The command may load NVRTC at any moment, and cannot ask for it.
provide_nvrtc() {
	local nvrtc
	choose_tools
	[[ -z ${KREPLAY_OPTION_NVRTC:-} ]] || return 0
	nvrtc=$("$action/scripts/nvrtc.sh" "$kreplay" "$tools" "$version") ||
		fail "NVRTC could not be installed; see the log above. Check cuda-version, or set \
nvrtc to a CUDA toolkit on this runner."
	[[ -z $nvrtc ]] || export KREPLAY_NVRTC=$nvrtc
}

# Sets `capture` to the command line that captures the user's command, and `folder` to its output.
prepare_capture() {
	provide_nvrtc
	folder=${KREPLAY_FOLDER:-}
	[[ -n $folder ]] || folder=$(mktemp -d "$temp/kreplay-capture.XXXXXX")
	capture=("$kreplay" capture --output="$folder" "${arguments[@]}" --
		bash --noprofile --norc -e -o pipefail -c "${KREPLAY_RUN:-}")
	unset KREPLAY_RUN KREPLAY_FOLDER KREPLAY_MODE KREPLAY_COMMIT "${!KREPLAY_OPTION_@}"
}

publish() {
	local report
	# Only a baseline's upload would fail on it, after the pull request that wrote it was merged.
	[[ ${KREPLAY_RETENTION_DAYS:-} =~ ^[0-9]*$ ]] || fail "retention-days must be a whole number."
	report=$(mktemp -d "$temp/kreplay-report.XXXXXX")
	set_output report "$report"
	GITHUB_TOKEN=$token exec "$kreplay" "$1" "${arguments[@]}" --json "$report/report.json" \
		--html "$report/report.html" --summary "$report/report.md"
}

step_ci() {
	# The action's own steps restore and save this folder.
	KREPLAY_OPTION_CACHE=${KREPLAY_OPTION_CACHE:-$temp/kreplay-cache}
	[[ $KREPLAY_OPTION_CACHE != false ]] || unset KREPLAY_OPTION_CACHE
	prepare
	choose_tools
	[[ -z $version ]] || unset KREPLAY_NVRTC
	export KREPLAY_INSTALLER=$action/entrypoint.sh KREPLAY_BINARY=$kreplay
	publish ci
}

step_nvrtc() {
	choose_tools
	exec "$action/scripts/nvrtc.sh" "$KREPLAY_BINARY" "$tools" "$version"
}

step_nvdisasm() {
	choose_tools
	exec "$action/scripts/nvdisasm.sh" "$tools"
}

step_inventory() {
	local binary tool installed=""
	if [[ -z ${KREPLAY_BINARY:-} ]]; then
		binary=$("$action/scripts/binary.sh" "$cache")
		set_output binary "$binary"
		set_output binary-key "kreplay-binary${binary#"$cache"}"
		[[ ! -x $binary ]] || set_output built true
	fi
	choose_tools
	for tool in "$tools"/*/; do
		[[ ! -d $tool ]] || installed+=+$(basename "$tool")
	done
	set_output tools "$tools"
	set_output tools-key "kreplay-tools/$(uname -m)/${KREPLAY_ARTIFACT_NAME:-}/$version/"
	set_output installed "$installed"
}

step_gate() {
	set_output allowed false
	prepare
	GITHUB_TOKEN=$token exec "$kreplay" gate "${arguments[@]}"
}

step_status() {
	prepare
	GITHUB_TOKEN=$token exec "$kreplay" status "${arguments[@]}"
}

step_merge() {
	prepare
	publish merge
}

# Neither this step nor the next fails the action: ci finds what they left undone, and reports it.
step_fetch() {
	prepare
	folder=$(mktemp -d "$temp/kreplay-baseline.XXXXXX")
	set_output baseline "$folder/baseline"
	[[ -z ${KREPLAY_GENERATOR:-} ]] || set_output regenerated "$folder/regenerated"
	GITHUB_TOKEN=$token "$kreplay" fetch --output="$folder/baseline" "${arguments[@]}" || true
}

step_regenerate() {
	prepare
	"$kreplay" replay "$KREPLAY_BASELINE" "${arguments[@]}" || true
}

step_record() {
	local mode=${KREPLAY_MODE:-compare}
	[[ $mode =~ ^(compare|capture|install)$ ]] ||
		fail "mode must be compare, capture, install, gate, status or merge."
	[[ $mode != capture || -n ${KREPLAY_RUN:-} ]] || fail "mode: capture needs run."
	[[ $mode != install || -z ${KREPLAY_RUN:-} ]] || fail "mode: install runs nothing; leave out run."
	prepare
	set_output path "$(realpath "$kreplay")"
	if [[ -z ${KREPLAY_RUN:-} ]]; then
		set_output verdict ""
		return
	fi
	prepare_capture
	set_output capture "$folder"
	set_output here true
	[[ $mode != capture ]] || set_output verdict ""
	exec "${capture[@]}"
}

# In the workspace itself, since an editable install would keep importing the head from there. If
# the base cannot be had, ci says so.
step_recapture() {
	local commit=${KREPLAY_COMMIT:-} head
	local git=(git -c "safe.directory=$PWD" -c advice.detachedHead=false)
	prepare
	prepare_capture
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
}

# A later value replaces this one, so the output is right however early the step ends.
set_output verdict error

case ${1:-ci} in
ci) step_ci ;;
gate) step_gate ;;
status) step_status ;;
merge) step_merge ;;
fetch) step_fetch ;;
regenerate) step_regenerate ;;
record) step_record ;;
recapture) step_recapture ;;
inventory) step_inventory ;;
nvrtc) step_nvrtc ;;
nvdisasm) step_nvdisasm ;;
*) fail "entrypoint.sh has no such step." ;;
esac
