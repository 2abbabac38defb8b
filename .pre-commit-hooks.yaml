- id: kubectl-rehearse
  name: kubectl-rehearse
  description: Say what applying this commit will refuse, restart, delete or stall.
  entry: kubectl-rehearse pre-commit
  language: python
  # An apply is judged whole, and pre-commit never passes the names of deleted files.
  pass_filenames: false
  always_run: true
  # Otherwise the warnings of a run that passes are hidden.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
