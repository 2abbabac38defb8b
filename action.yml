name: kubectl-rehearse
description: Say what applying a change will refuse, restart and race, before it is merged.
branding:
  icon: play-circle
  color: blue

inputs:
  targets:
    description: Targets, clusters or applications, one to a line. By default, all of them.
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
  pull:
    description: Whether to download the charts, repositories and remote bases that the check needs.
    required: false
    default: "false"
  cache:
    description: Whether to keep those downloads between runs, in the repository's Actions cache.
    required: false
    default: "false"
  comment:
    description: "Whether to keep the report as one comment on the pull request, which needs `pull-requests: write`."
    required: false
    default: "false"
  comment-key:
    description: Tells this step's comment from others. By default it follows from the job, the targets and the args.
    required: false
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
  comment-url:
    description: The address of the comment, if one was written.
    value: ${{ steps.rehearse.outputs.comment-url }}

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

    - name: Name the cache
      id: downloads
      if: ${{ inputs.cache == 'true' }}
      shell: bash
      run: |
        "$REHEARSE_PYTHON" -E "$GITHUB_ACTION_PATH/action/downloads.py"
      env:
        REHEARSE_PYTHON: ${{ steps.install.outputs.python }}
        REHEARSE_TARGETS: ${{ inputs.targets }}
        REHEARSE_WORKING_DIRECTORY: ${{ inputs.working-directory }}

    - name: Restore downloads
      id: restore
      if: ${{ inputs.cache == 'true' }}
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.downloads.outputs.folder }}
        key: ${{ steps.downloads.outputs.prefix }}
        restore-keys: ${{ steps.downloads.outputs.prefix }}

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
        REHEARSE_PULL: ${{ inputs.pull }}
        REHEARSE_CACHE: ${{ inputs.cache }}
        REHEARSE_RESTORED_KEY: ${{ steps.restore.outputs.cache-matched-key }}
        REHEARSE_COMMENT: ${{ inputs.comment }}
        REHEARSE_COMMENT_KEY: ${{ inputs.comment-key }}
        REHEARSE_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        REHEARSE_TOKEN: ${{ github.token }}

    - name: Save downloads
      if: ${{ !cancelled() && steps.rehearse.outputs.save-cache == 'true' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.downloads.outputs.folder }}
        key: ${{ steps.rehearse.outputs.cache-key }}

    - name: Upload SARIF
      if: ${{ !cancelled() && steps.rehearse.outputs.upload == 'true' }}
      uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
      with:
        sarif_file: ${{ steps.rehearse.outputs.sarif-file }}
        checkout_path: ${{ steps.rehearse.outputs.checkout }}
        category: ${{ inputs.sarif-category }}
