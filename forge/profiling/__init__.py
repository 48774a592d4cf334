"""Time measures run once more: where the time goes, and what the timed calls return."""
