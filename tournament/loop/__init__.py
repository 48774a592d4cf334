"""The loop that every decision goes through, and its replay from a record."""
