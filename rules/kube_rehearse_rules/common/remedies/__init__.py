"""What to do about a finding, in the words and commands of each applier."""
