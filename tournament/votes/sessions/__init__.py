"""One run of `tournament vote` or `tournament validate`, with its record."""
