#!/usr/bin/env bash
# Installs the Action's own checkout into an environment of its own, once per job.
set -euo pipefail

environment="$RUNNER_TEMP/kubectl-rehearse-$(cksum <<<"$GITHUB_ACTION_PATH" | cut -d ' ' -f 1)"
if [[ ! -e "$environment/ready" ]]; then
  # Without -I, a venv.py or pip.py in the repository under test would be run.
  "$REHEARSE_PYTHON" -I -m venv "$environment"
  "$environment/bin/python" -I -m pip install --quiet --disable-pip-version-check \
    --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
  touch "$environment/ready"
fi
echo "python=$environment/bin/python" >>"$GITHUB_OUTPUT"
