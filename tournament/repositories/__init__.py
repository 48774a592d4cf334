"""Branches, worktrees and patches of a project, as a way into the one loop."""
