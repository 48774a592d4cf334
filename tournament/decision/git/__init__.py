"""Programs that come from git: a base, and each candidate's difference from it."""
