name: kubectl-rehearse
description: Say what applying a change will refuse, restart and race, before it is merged.
branding:
  icon: play-circle
  color: blue

inputs:
  targets:
    description: Targets of .rehearse.yaml, one to a line. By default, all of them.
    required: false
  args:
    description: Flags of `kubectl rehearse check`. They are split and unquoted as shell words, and nothing is expanded.
    required: false
  base:
    description: >-
      The branch, tag or commit to compare with, for targets that choose no state.
      By default, what the pull request or push starts from.
    required: false
  working-directory:
    description: The folder to run in.
    required: false
    default: "."
  upload-sarif:
    description: "Whether to upload the findings to code scanning, which needs `security-events: write`."
    required: false
    default: "false"
  sarif-category:
    description: Tells this upload from others of the same commit.
    required: false
    default: kubectl-rehearse

outputs:
  exit-status:
    description: 0 if the check passed, 1 if a finding failed it, 2 if some or all of it could not run.
    value: ${{ steps.rehearse.outputs.exit-status }}
  errors:
    description: The number of errors.
    value: ${{ steps.rehearse.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.rehearse.outputs.warnings }}
  restarts:
    description: The number of workloads that would restart.
    value: ${{ steps.rehearse.outputs.restarts }}
  json-file:
    description: The path of the JSON report.
    value: ${{ steps.rehearse.outputs.json-file }}
  markdown-file:
    description: The path of the Markdown report, which fits in a pull request comment.
    value: ${{ steps.rehearse.outputs.markdown-file }}
  sarif-file:
    description: The path of the SARIF report.
    value: ${{ steps.rehearse.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Find Python
      id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install kubectl-rehearse
      id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        REHEARSE_PYTHON: ${{ steps.python.outputs.python-path }}

    - name: Rehearse
      id: rehearse
      shell: bash
      run: |
        "$REHEARSE_PYTHON" -E "$GITHUB_ACTION_PATH/action/main.py"
      env:
        REHEARSE_PYTHON: ${{ steps.install.outputs.python }}
        REHEARSE_TARGETS: ${{ inputs.targets }}
        REHEARSE_ARGS: ${{ inputs.args }}
        REHEARSE_BASE: ${{ inputs.base }}
        REHEARSE_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        REHEARSE_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        REHEARSE_TOKEN: ${{ github.token }}

    - name: Upload SARIF
      if: ${{ !cancelled() && steps.rehearse.outputs.upload == 'true' }}
      uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
      with:
        sarif_file: ${{ steps.rehearse.outputs.sarif-file }}
        checkout_path: ${{ steps.rehearse.outputs.checkout }}
        category: ${{ inputs.sarif-category }}
