name: kreplay
description: Tell a pull request what it did to the project's CUDA kernels.
branding: { icon: repeat, color: green }

# Most inputs are the flag of the same name; an empty one keeps the flag's default.
inputs:
  run:
    description: >-
      A command to capture, such as `pytest tests/`. It runs in bash, in a step that has no token.
  mode:
    description: >-
      `compare` (default), or `install` to only get the binary and give its `path`.
  twice:
    description: >-
      `true` runs the command twice, and marks the schedules that differ from themselves.
  no-execute:
    description: >-
      `true` records the command's launches without running them.
  partial:
    description: >-
      `true` if the command runs only some of the tests.
  append:
    description: >-
      `true` adds what the command does to the capture that an earlier step put in `capture`.
  max-input:
    description: KiB of one host write whose contents are still recorded.
  max-contents:
    description: MiB of contents that are recorded in all.
  generator:
    description: >-
      A command that remakes the baseline's kernels from their recorded inputs, in a step that has
      no token. Only a baseline run then needs `capture` or `run`.
  generator-timeout:
    description: Seconds that the generator may take over one input.
  max-changed:
    description: Stops the generator once more than this percentage of the inputs has changed.
  capture:
    description: >-
      The head's capture, written by an earlier step: a folder, a .jsonl file, a zip or a tar.
      A project with only benchmarks needs none.
  benchmarks:
    description: Benchmark result files, as paths or globs, one a line.
  threshold:
    description: >-
      The percentage by which a benchmark may move. Default: 5.
  floor:
    description: The amount by which it may move whatever the percentage, such as 2us.
  any-gpu:
    description: >-
      `true` compares benchmarks even if they ran on different GPU models.
  reset-anchor:
    description: >-
      On a baseline run, restarts the benchmarks' anchors: `true`, or name patterns, one a line.
  config:
    description: A JSON file of these settings, and of thresholds, tolerances and ignores by name.
  fail-on:
    description: >-
      The kinds of finding that fail, such as `code,output`, or `none`. Default: all but added and
      unclear.
  policy:
    description: >-
      `accept-when-flagged` (default) or `assert-when-flagged`.
  device:
    description: >-
      `auto` (default), `gpu` or `cpu`.
  launch:
    description: >-
      Which schedules to launch: `changed` (default), `all` or `none`.
  rtol:
    description: Relative tolerance for floating-point results.
  atol:
    description: Absolute tolerance for floating-point results.
  count-threshold:
    description: The percentage by which the CPU device's counts may grow.
  compile-timeout:
    description: Seconds that one kernel may take to compile.
  compile-memory:
    description: MiB that one kernel may take to compile.
  launch-timeout:
    description: Seconds that one launch may take.
  search-timeout:
    description: Seconds that a candidate of a tuning search may take to compile.
  timing-budget:
    description: Seconds that a GPU may spend timing one schedule.
  time-budget:
    description: >-
      Seconds for the whole comparison. Set it below the job's own limit, so that the reports are
      written and name what was left.
  keep:
    description: A folder to leave a stand-alone reproducer of each finding in.
  jobs:
    description: >-
      Compilers to run at once. Default: one per usable core.
  arch:
    description: The architecture for loose files, such as sm_80.
  nvrtc:
    description: >-
      Where NVRTC is: its library, a toolkit or conda prefix, or a folder of NVIDIA's wheels.
  nvrtc-options:
    description: NVRTC's options for loose files.
  artifact-name:
    description: The baseline artifact's name; give each leg of a matrix its own.
    default: kreplay
  workflow:
    description: >-
      The file of the workflow that uploads baselines. Default: the one that is running.
  baseline-branches:
    description: >-
      Branches whose pushes make baselines, as names or patterns. Default: the default branch.
  cuda-version:
    description: >-
      The NVRTC to install with pip, such as 12.8. Default: the runner's own, else 13.0.
  token:
    description: Reads the workflow's runs, its artifacts and the head commit's message.
    default: ${{ github.token }}

outputs:
  path:
    description: The binary, to mount in a container; set with `run` or with the mode `install`.
    value: ${{ steps.record.outputs.path }}
  verdict:
    description: pass, accepted, fail, skipped, baseline or error.
    value: ${{ steps.kreplay.outputs.verdict || steps.record.outputs.verdict }}
  findings:
    description: The number of findings.
    value: ${{ steps.kreplay.outputs.findings }}
  failing:
    description: The number of findings that fail.
    value: ${{ steps.kreplay.outputs.failing }}
  baseline-sha:
    description: The baseline's commit; empty if there was no comparison.
    value: ${{ steps.kreplay.outputs.baseline-sha }}
  baseline-run:
    description: The id of the baseline's run; empty if there was no comparison.
    value: ${{ steps.kreplay.outputs.baseline-run }}
  report:
    description: A folder that holds report.json and report.md.
    value: ${{ steps.kreplay.outputs.report }}

# Composite, because a Docker action cannot reach a GPU.
runs:
  using: composite
  steps:
    - id: fetch
      name: Fetch the baseline for the generator
      if: inputs.generator != '' && inputs.mode != 'install'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" fetch
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_OPTION_CONFIG: ${{ inputs.config }}
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_WORKFLOW: ${{ inputs.workflow }}
        KREPLAY_OPTION_BASELINE_BRANCHES: ${{ inputs.baseline-branches }}

    # The project's own code runs in the next two steps, so they are not given the token.
    - id: regenerate
      name: Run the generator
      if: steps.fetch.outputs.found == 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" regenerate
      env:
        KREPLAY_BASELINE: ${{ steps.fetch.outputs.baseline }}
        KREPLAY_OPTION_OUTPUT: ${{ steps.fetch.outputs.regenerated }}
        KREPLAY_OPTION_GENERATOR: ${{ inputs.generator }}
        KREPLAY_OPTION_GENERATOR_TIMEOUT: ${{ inputs.generator-timeout }}
        KREPLAY_OPTION_MAX_CHANGED: ${{ inputs.max-changed }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_OPTION_JOBS: ${{ inputs.jobs }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}

    - id: record
      name: Capture the command
      if: (inputs.run != '' || inputs.mode != '') && steps.fetch.outputs.found != 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" record
      env:
        KREPLAY_RUN: ${{ inputs.run }}
        KREPLAY_MODE: ${{ inputs.mode }}
        KREPLAY_FOLDER: ${{ inputs.capture }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_TWICE: ${{ inputs.twice }}
        KREPLAY_OPTION_NO_EXECUTE: ${{ inputs.no-execute }}
        KREPLAY_OPTION_PARTIAL: ${{ inputs.partial }}
        KREPLAY_OPTION_APPEND: ${{ inputs.append }}
        KREPLAY_OPTION_MAX_INPUT: ${{ inputs.max-input }}
        KREPLAY_OPTION_MAX_CONTENTS: ${{ inputs.max-contents }}

    # A command that fails has failed the action, but what it recorded is still reported.
    - id: kreplay
      name: Replay the kernels
      if: >-
        !cancelled() && inputs.mode != 'install' &&
        (steps.record.outcome != 'failure' || steps.record.outputs.capture != '')
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_OPTION_CAPTURE: ${{ steps.record.outputs.capture || inputs.capture }}
        KREPLAY_OPTION_BASELINE: ${{ steps.fetch.outputs.baseline }}
        KREPLAY_OPTION_REGENERATED: ${{ steps.fetch.outputs.regenerated }}
        KREPLAY_OPTION_BENCHMARKS: ${{ inputs.benchmarks }}
        KREPLAY_OPTION_THRESHOLD: ${{ inputs.threshold }}
        KREPLAY_OPTION_FLOOR: ${{ inputs.floor }}
        KREPLAY_OPTION_ANY_GPU: ${{ inputs.any-gpu }}
        KREPLAY_OPTION_RESET_ANCHOR: ${{ inputs.reset-anchor }}
        KREPLAY_OPTION_CONFIG: ${{ inputs.config }}
        KREPLAY_OPTION_FAIL_ON: ${{ inputs.fail-on }}
        KREPLAY_OPTION_POLICY: ${{ inputs.policy }}
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_LAUNCH: ${{ inputs.launch }}
        KREPLAY_OPTION_RTOL: ${{ inputs.rtol }}
        KREPLAY_OPTION_ATOL: ${{ inputs.atol }}
        KREPLAY_OPTION_COUNT_THRESHOLD: ${{ inputs.count-threshold }}
        KREPLAY_OPTION_COMPILE_TIMEOUT: ${{ inputs.compile-timeout }}
        KREPLAY_OPTION_COMPILE_MEMORY: ${{ inputs.compile-memory }}
        KREPLAY_OPTION_LAUNCH_TIMEOUT: ${{ inputs.launch-timeout }}
        KREPLAY_OPTION_SEARCH_TIMEOUT: ${{ inputs.search-timeout }}
        KREPLAY_OPTION_TIMING_BUDGET: ${{ inputs.timing-budget }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_OPTION_KEEP: ${{ inputs.keep }}
        KREPLAY_OPTION_JOBS: ${{ inputs.jobs }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_NVRTC_OPTIONS: ${{ inputs.nvrtc-options }}
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_WORKFLOW: ${{ inputs.workflow }}
        KREPLAY_OPTION_BASELINE_BRANCHES: ${{ inputs.baseline-branches }}

    - name: Upload the baseline
      if: steps.kreplay.outputs.upload == 'true'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || 'kreplay' }}
        # The capture itself may have a hidden name; hidden files inside it, such as .git, stay out.
        include-hidden-files: true
        path: |
          ${{ steps.kreplay.outputs.capture || steps.record.outputs.capture || inputs.capture }}
          !${{ steps.kreplay.outputs.capture || steps.record.outputs.capture || inputs.capture }}/**/.*
        if-no-files-found: error

    # The verdict is in the exit status, so a report that cannot be stored does not change it.
    - name: Upload the report
      if: ${{ !cancelled() && steps.kreplay.outputs.report != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || 'kreplay' }}-report
        path: ${{ steps.kreplay.outputs.report }}
        overwrite: true
