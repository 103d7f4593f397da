name: kreplay
description: Tell a pull request what it did to the project's CUDA kernels.
branding: { icon: repeat, color: green }

# Most inputs are the flag of the same name; an empty one keeps the flag's default. The lines from
# each "make generate" to its "end" come from src/cli/option_table.c, so edit them there.
inputs:
  run:
    description: >-
      A command to capture, such as `pytest tests/`. It runs in bash, in a step that has no token.
  mode:
    description: >-
      `compare` (default); `capture` only runs `run`; `install` only gets the binary; `gate` decides
      an /ok to test comment; `status` sets its final commit status; `merge` joins shards.
  capture:
    description: >-
      The head's capture, written by an earlier step: a folder, a .jsonl file, a zip or a tar.
      A project with only benchmarks needs none.
  generator:
    description: >-
      A command that remakes the baseline's kernels from their recorded inputs, in a step that has
      no token. Only a baseline run then needs `capture` or `run`.
  cache:
    description: >-
      Where compiled kernels are kept between runs. Default: GitHub's cache. A folder suits a runner
      that keeps its disk, and `false` keeps nothing.
  reset-anchor:
    description: >-
      On a baseline run, restarts the benchmarks' anchors: `true`, or name patterns, one a line.
  artifact-name:
    description: The baseline artifact's name; give each leg of a matrix its own.
    default: kreplay
  retention-days:
    description: >-
      How many days GitHub keeps the baseline and the report. Default: the repository's setting.
  cuda-version:
    description: >-
      The NVRTC to install with pip, such as '12.8'. Default: the runner's own, else 13.0.
  token:
    description: Reads the workflow's runs, its artifacts and the head commit's message.
    default: ${{ github.token }}
  # make generate: inputs
  workflow:
    description: "FILE: the workflow whose runs upload the baseline (default: this one)"
  baseline-branches:
    description: "LIST: the branches whose runs upload a baseline, such as main,release/* (default: the default branch)"
  base-branch:
    description: "NAME: the branch to compare with (default: the pull request's base, or the default branch)"
  baseline-run:
    description: "ID: take the baseline from the workflow run with this id"
  if-no-baseline:
    description: "`skip` or `fail`: what to do if the base branch has no baseline (default: `skip`)"
  if-stale-baseline:
    description: "`warn`, `wait`, `capture` or `fail`: what to do if the baseline is of another commit than the one that the change is built on (default: `warn`)"
  baseline-wait:
    description: "the most seconds to wait for an up-to-date baseline, where if-stale-baseline is wait (default: `900` s)"
  pr:
    description: "N: the pull request's number; on a comment's run, pass on the gate's output"
  sha:
    description: "SHA: the commit to test; on a comment's run, pass on the gate's output"
  comment:
    description: "`true`: also post the report as a comment on the pull request, and keep it up to date"
  markdown:
    description: "FILE: write the report as Markdown, as the step summary shows it"
  shard:
    description: "I/N: do only share I of the work, which is split into N; `kreplay merge` joins their --json reports"
  fail-on:
    description: "KINDS: the kinds of finding that fail, such as code,output; or none (default: all but added and unclear)"
  always-fail:
    description: "KINDS: the kinds of finding that fail even with a bare [run_process_replay]; only a flag that names one accepts it"
  policy:
    description: "`accept-when-flagged` or `assert-when-flagged`: whether [run_process_replay] accepts changes or promises that there are none (default: `accept-when-flagged`)"
  config:
    description: "FILE: a JSON file of options, and of rules for single kernels, schedules and benchmarks"
  benchmarks:
    description: "GLOBS: the benchmark result files to compare, as paths or globs, one on each line"
  threshold:
    description: "the percentage by which a benchmark or a GPU time may move (default: `5`%)"
  floor:
    description: "AMOUNT: a benchmark may always move by this amount, such as 2us, whatever percentage that is"
  any-gpu:
    description: "`true`: compare benchmarks even if they ran on different GPU models"
  launch:
    description: "`changed`, `all` or `none`: which schedules to launch, in order to compare their results (default: `changed`)"
  device:
    description: "`auto`, `gpu` or `cpu`: where kernels run; auto takes the GPU if there is one (default: `auto`)"
  launch-timeout:
    description: "seconds that one launch may take (default: `60` s)"
  timing-budget:
    description: "seconds that a GPU may spend timing one schedule (default: `2` s)"
  time-budget:
    description: "S: seconds that the whole run may take; if they run out, it names what is left and exits with 2"
  keep:
    description: "DIR: write a stand-alone reproducer of each of the worst findings to this folder"
  rtol:
    description: "X: the relative tolerance for floats: one number, or a list such as f16=1e-2,f32=1e-5"
  atol:
    description: "X: the absolute tolerance for floats: one number, or a list such as f16=1e-2,f32=1e-5"
  skip-inputs:
    description: "FAMILIES: the families of hard inputs not to try, such as denormals,non-*"
  edge-budget:
    description: "seconds of work that hard inputs may take for one schedule (default: `4` s)"
  count-threshold:
    description: "PCT: fail if a count of the CPU device, such as instructions or bytes moved, rises by more than this percentage"
  nvrtc:
    description: "PATH: libnvrtc.so, or a toolkit, conda prefix or wheel folder that holds it"
  arch:
    description: "ARCH: the architecture for kernels that name none; during a capture, also that of the CPU device (default: `sm_80`)"
  nvrtc-options:
    description: "TEXT: compiler options for plain .cu files"
  compile-timeout:
    description: "seconds that one kernel may take to compile (default: `60` s)"
  search-timeout:
    description: "seconds that a candidate of a tuning search may take to compile (default: `5` s)"
  compile-memory:
    description: "memory that one compiler process may hold (default: `4096` MiB)"
  cache-size:
    description: "the most that the cache of compiled kernels may hold (default: `512` MiB)"
  no-shortcuts:
    description: "`true`: compile every kernel that differs on its own, even where a quicker proof shows the same machine code"
  jobs:
    description: "N: how many compiler or generator processes, or threads of the CPU device, work at once (default: the usable cores)"
  append:
    description: "`true`: add to the capture that the folder already holds"
  twice:
    description: "`true`: run the command twice, and mark the schedules that differ between the runs as unstable"
  no-execute:
    description: "`true`: record launches without running them"
  cpu-devices:
    description: "N: how many devices the command finds on the CPU device, up to 8 (default: `1`)"
  max-input:
    description: "the largest input that is recorded whole; a larger one is only sampled (default: `1024` KiB)"
  max-contents:
    description: "the most that all recorded inputs may take together (default: `128` MiB)"
  partial:
    description: "`true`: state that the command runs only some tests, so that the others do not count as removed"
  part:
    description: "I/N: state that this is capture I of N, which together cover the test suite"
  variant:
    description: "NAME: the name of this leg of a build matrix; captures of different variants are never compared"
  generator-timeout:
    description: "seconds that the generator may take for one input (default: `60` s)"
  max-changed:
    description: "stop the generator once more than this percentage of the inputs has changed or failed (default: `100`%)"
  vetters:
    description: "LIST: users who may allow a test although they have no write access"
  require-full-sha:
    description: "`true`: accept only a comment that gives all 40 digits of the commit"
  status-context:
    description: "NAME: the name of the commit status (default: `kreplay`)"
  result:
    description: "WORD: how the testing job ended: success, failure, cancelled or skipped"
  verdict:
    description: "WORD: the testing job's verdict, which chooses the words of the status"
  # end

outputs:
  allowed:
    description: >-
      From the gate: `true` or `false`.
    value: ${{ steps.gate.outputs.allowed }}
  sha:
    description: From the gate, the full commit to check out.
    value: ${{ steps.gate.outputs.sha }}
  pr:
    description: From the gate, the pull request's number.
    value: ${{ steps.gate.outputs.pr }}
  capture:
    description: The folder that `run` was captured into.
    value: ${{ steps.record.outputs.capture }}
  path:
    description: The binary, to mount in a container; set with `run` or with the mode `install`.
    value: ${{ steps.record.outputs.path }}
  verdict:
    description: pass, accepted, fail, skipped, baseline or error.
    value: ${{ steps.kreplay.outputs.verdict || steps.merge.outputs.verdict || steps.recapture.outputs.verdict || steps.record.outputs.verdict }}
  findings:
    description: The number of findings.
    value: ${{ steps.kreplay.outputs.findings || steps.merge.outputs.findings }}
  failing:
    description: The number of findings that fail.
    value: ${{ steps.kreplay.outputs.failing || steps.merge.outputs.failing }}
  baseline-sha:
    description: The baseline's commit; empty if there was no comparison.
    value: ${{ steps.kreplay.outputs.baseline-sha || steps.merge.outputs.baseline-sha }}
  baseline-run:
    description: The id of the baseline's run; empty if there was no comparison.
    value: ${{ steps.kreplay.outputs.baseline-run || steps.merge.outputs.baseline-run }}
  report:
    description: A folder that holds report.html, report.json and report.md.
    value: ${{ steps.kreplay.outputs.report || steps.merge.outputs.report }}

# Composite, because a Docker action cannot reach a GPU.
runs:
  using: composite
  steps:
    # A bad input is left for the step that uses it to report.
    - id: before
      name: See what the runner has
      if: inputs.cache != 'false'
      continue-on-error: true
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" inventory
      env:
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_ARTIFACT_NAME: ${{ inputs.artifact-name }}

    - id: binary
      name: Restore the binary
      if: steps.before.outputs.binary != '' && steps.before.outputs.built == ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.before.outputs.binary }}
        key: ${{ steps.before.outputs.binary-key }}

    - id: tools
      name: Restore NVIDIA's tools
      if: >-
        steps.before.outputs.tools != '' && steps.before.outputs.installed == '' &&
        (inputs.mode == '' || inputs.mode == 'compare' || inputs.mode == 'capture')
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.before.outputs.tools }}
        key: ${{ steps.before.outputs.tools-key }}
        restore-keys: ${{ steps.before.outputs.tools-key }}

    - id: gate
      name: Decide the comment
      if: inputs.mode == 'gate'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" gate
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        # make generate: gate
        KREPLAY_OPTION_VETTERS: ${{ inputs.vetters }}
        KREPLAY_OPTION_REQUIRE_FULL_SHA: ${{ inputs.require-full-sha }}
        KREPLAY_OPTION_STATUS_CONTEXT: ${{ inputs.status-context }}
        # end

    - id: status
      name: Set the commit's status
      if: inputs.mode == 'status'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" status
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        # make generate: status
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_STATUS_CONTEXT: ${{ inputs.status-context }}
        KREPLAY_OPTION_RESULT: ${{ inputs.result }}
        KREPLAY_OPTION_VERDICT: ${{ inputs.verdict }}
        # end

    - id: merge
      name: Merge the shards
      if: inputs.mode == 'merge'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" merge
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_RETENTION_DAYS: ${{ inputs.retention-days }}
        # make generate: merge
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_PR: ${{ inputs.pr }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_COMMENT: ${{ inputs.comment }}
        KREPLAY_OPTION_MARKDOWN: ${{ inputs.markdown }}
        KREPLAY_OPTION_ALWAYS_FAIL: ${{ inputs.always-fail }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        # end

    - id: fetch
      name: Fetch the baseline
      if: >-
        (inputs.mode == '' || inputs.mode == 'compare') &&
        (inputs.generator != '' || inputs.if-stale-baseline == 'capture')
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" fetch
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_GENERATOR: ${{ inputs.generator }}
        # make generate: fetch
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_WORKFLOW: ${{ inputs.workflow }}
        KREPLAY_OPTION_BASELINE_BRANCHES: ${{ inputs.baseline-branches }}
        KREPLAY_OPTION_BASE_BRANCH: ${{ inputs.base-branch }}
        KREPLAY_OPTION_BASELINE_RUN: ${{ inputs.baseline-run }}
        KREPLAY_OPTION_IF_STALE_BASELINE: ${{ inputs.if-stale-baseline }}
        KREPLAY_OPTION_BASELINE_WAIT: ${{ inputs.baseline-wait }}
        KREPLAY_OPTION_PR: ${{ inputs.pr }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_CONFIG: ${{ inputs.config }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        # end

    # The project's own code runs in the next three steps, so they are not given the token.
    - id: regenerate
      name: Run the generator
      if: inputs.generator != '' && steps.fetch.outputs.found == 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" regenerate
      env:
        KREPLAY_BASELINE: ${{ steps.fetch.outputs.baseline }}
        KREPLAY_OPTION_OUTPUT: ${{ steps.fetch.outputs.regenerated }}
        # make generate: regenerate
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_JOBS: ${{ inputs.jobs }}
        KREPLAY_OPTION_GENERATOR: ${{ inputs.generator }}
        KREPLAY_OPTION_GENERATOR_TIMEOUT: ${{ inputs.generator-timeout }}
        KREPLAY_OPTION_MAX_CHANGED: ${{ inputs.max-changed }}
        # end

    - id: recapture
      name: Capture the commit that the change is built on
      if: inputs.run != '' && inputs.generator == '' && steps.fetch.outputs.recapture != ''
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" recapture
      env:
        KREPLAY_RUN: ${{ inputs.run }}
        KREPLAY_COMMIT: ${{ steps.fetch.outputs.recapture }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        # make generate: recapture
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_TWICE: ${{ inputs.twice }}
        KREPLAY_OPTION_NO_EXECUTE: ${{ inputs.no-execute }}
        KREPLAY_OPTION_CPU_DEVICES: ${{ inputs.cpu-devices }}
        KREPLAY_OPTION_MAX_INPUT: ${{ inputs.max-input }}
        KREPLAY_OPTION_MAX_CONTENTS: ${{ inputs.max-contents }}
        KREPLAY_OPTION_PARTIAL: ${{ inputs.partial }}
        KREPLAY_OPTION_VARIANT: ${{ inputs.variant }}
        # end

    - id: record
      name: Capture the command
      if: >-
        (inputs.run != '' || inputs.mode != '') &&
        inputs.mode != 'gate' && inputs.mode != 'status' && inputs.mode != 'merge' &&
        steps.regenerate.outcome != 'success'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" record
      env:
        KREPLAY_RUN: ${{ inputs.run }}
        KREPLAY_MODE: ${{ inputs.mode }}
        KREPLAY_FOLDER: ${{ inputs.capture }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        # make generate: record
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_APPEND: ${{ inputs.append }}
        KREPLAY_OPTION_TWICE: ${{ inputs.twice }}
        KREPLAY_OPTION_NO_EXECUTE: ${{ inputs.no-execute }}
        KREPLAY_OPTION_CPU_DEVICES: ${{ inputs.cpu-devices }}
        KREPLAY_OPTION_MAX_INPUT: ${{ inputs.max-input }}
        KREPLAY_OPTION_MAX_CONTENTS: ${{ inputs.max-contents }}
        KREPLAY_OPTION_PARTIAL: ${{ inputs.partial }}
        KREPLAY_OPTION_PART: ${{ inputs.part }}
        KREPLAY_OPTION_VARIANT: ${{ inputs.variant }}
        # end

    - id: restore
      name: Restore the compile cache
      if: (inputs.mode == '' || inputs.mode == 'compare') && inputs.cache == ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/kreplay-cache
        key: kreplay/${{ runner.arch }}/${{ inputs.artifact-name }}/${{ inputs.shard }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: kreplay/${{ runner.arch }}/${{ inputs.artifact-name }}/${{ inputs.shard }}/

    # A command that fails has failed the action, but what it recorded is still reported.
    - id: kreplay
      name: Replay the kernels
      if: >-
        !cancelled() && (inputs.mode == '' || inputs.mode == 'compare') &&
        steps.recapture.outcome != 'failure' &&
        (steps.record.outcome != 'failure' || steps.record.outputs.capture != '')
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_RETENTION_DAYS: ${{ inputs.retention-days }}
        KREPLAY_OPTION_CAPTURE: ${{ steps.record.outputs.capture || inputs.capture }}
        KREPLAY_OPTION_BASELINE: ${{ steps.fetch.outputs.baseline }}
        KREPLAY_OPTION_REGENERATED: ${{ steps.fetch.outputs.regenerated }}
        KREPLAY_OPTION_BASE_CAPTURE: ${{ steps.recapture.outputs.capture }}
        KREPLAY_OPTION_CAPTURED_HERE: ${{ steps.record.outputs.here }}
        # make generate: ci
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_WORKFLOW: ${{ inputs.workflow }}
        KREPLAY_OPTION_BASELINE_BRANCHES: ${{ inputs.baseline-branches }}
        KREPLAY_OPTION_BASE_BRANCH: ${{ inputs.base-branch }}
        KREPLAY_OPTION_BASELINE_RUN: ${{ inputs.baseline-run }}
        KREPLAY_OPTION_IF_NO_BASELINE: ${{ inputs.if-no-baseline }}
        KREPLAY_OPTION_IF_STALE_BASELINE: ${{ inputs.if-stale-baseline }}
        KREPLAY_OPTION_BASELINE_WAIT: ${{ inputs.baseline-wait }}
        KREPLAY_OPTION_PR: ${{ inputs.pr }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_COMMENT: ${{ inputs.comment }}
        KREPLAY_OPTION_MARKDOWN: ${{ inputs.markdown }}
        KREPLAY_OPTION_SHARD: ${{ inputs.shard }}
        KREPLAY_OPTION_FAIL_ON: ${{ inputs.fail-on }}
        KREPLAY_OPTION_ALWAYS_FAIL: ${{ inputs.always-fail }}
        KREPLAY_OPTION_POLICY: ${{ inputs.policy }}
        KREPLAY_OPTION_CONFIG: ${{ inputs.config }}
        KREPLAY_OPTION_BENCHMARKS: ${{ inputs.benchmarks }}
        KREPLAY_OPTION_THRESHOLD: ${{ inputs.threshold }}
        KREPLAY_OPTION_FLOOR: ${{ inputs.floor }}
        KREPLAY_OPTION_ANY_GPU: ${{ inputs.any-gpu }}
        KREPLAY_OPTION_RESET_ANCHOR: ${{ inputs.reset-anchor }}
        KREPLAY_OPTION_LAUNCH: ${{ inputs.launch }}
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_LAUNCH_TIMEOUT: ${{ inputs.launch-timeout }}
        KREPLAY_OPTION_TIMING_BUDGET: ${{ inputs.timing-budget }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_OPTION_KEEP: ${{ inputs.keep }}
        KREPLAY_OPTION_RTOL: ${{ inputs.rtol }}
        KREPLAY_OPTION_ATOL: ${{ inputs.atol }}
        KREPLAY_OPTION_SKIP_INPUTS: ${{ inputs.skip-inputs }}
        KREPLAY_OPTION_EDGE_BUDGET: ${{ inputs.edge-budget }}
        KREPLAY_OPTION_COUNT_THRESHOLD: ${{ inputs.count-threshold }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_NVRTC_OPTIONS: ${{ inputs.nvrtc-options }}
        KREPLAY_OPTION_COMPILE_TIMEOUT: ${{ inputs.compile-timeout }}
        KREPLAY_OPTION_SEARCH_TIMEOUT: ${{ inputs.search-timeout }}
        KREPLAY_OPTION_COMPILE_MEMORY: ${{ inputs.compile-memory }}
        KREPLAY_OPTION_CACHE: ${{ inputs.cache }}
        KREPLAY_OPTION_CACHE_SIZE: ${{ inputs.cache-size }}
        KREPLAY_OPTION_NO_SHORTCUTS: ${{ inputs.no-shortcuts }}
        KREPLAY_OPTION_JOBS: ${{ inputs.jobs }}
        # end

    # These two events run a pull request's code in the default branch's name, whose caches every
    # other run would restore.
    - name: Save the compile cache
      if: >-
        !cancelled() && steps.restore.outcome == 'success' && steps.kreplay.outputs.compiled != '' &&
        github.event_name != 'issue_comment' && github.event_name != 'workflow_run'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/kreplay-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}

    # Later runs execute what these caches hold, so no run of a fork's code writes them.
    - id: after
      name: See what was installed
      if: >-
        !cancelled() && steps.before.outcome == 'success' &&
        (github.event_name == 'push' || github.event_name == 'schedule' ||
        github.event_name == 'workflow_dispatch' ||
        (github.event_name == 'pull_request' && !github.event.pull_request.head.repo.fork))
      continue-on-error: true
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" inventory
      env:
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_ARTIFACT_NAME: ${{ inputs.artifact-name }}

    - name: Save the binary
      if: >-
        !cancelled() && steps.after.outputs.built != '' && steps.binary.outcome == 'success' &&
        steps.binary.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.after.outputs.binary }}
        key: ${{ steps.after.outputs.binary-key }}

    - name: Save NVIDIA's tools
      if: >-
        !cancelled() && steps.after.outputs.installed != '' && steps.tools.outcome == 'success' &&
        !endsWith(steps.tools.outputs.cache-matched-key, steps.after.outputs.installed)
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.after.outputs.tools }}
        key: ${{ steps.after.outputs.tools-key }}${{ steps.after.outputs.installed }}

    # After an earlier step of the job has failed, the capture may lack kernels.
    - name: Upload the baseline
      if: steps.kreplay.outputs.upload == 'true' && job.status != 'failure'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact-name || 'kreplay' }}
        path: ${{ steps.kreplay.outputs.capture }}
        compression-level: 0 # it is compressed already
        retention-days: ${{ inputs.retention-days }}
        if-no-files-found: error

    # The verdict is in the exit status, so a report that cannot be stored does not change it.
    - name: Upload the report
      if: ${{ !cancelled() && (steps.kreplay.outputs.report || steps.merge.outputs.report) }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact-name || 'kreplay' }}-report${{ steps.kreplay.outputs.suffix }}
        path: ${{ steps.kreplay.outputs.report || steps.merge.outputs.report }}
        retention-days: ${{ inputs.retention-days }}
        overwrite: true
