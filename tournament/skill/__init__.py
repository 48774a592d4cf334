"""The `/tournament` skill for Claude Code."""
