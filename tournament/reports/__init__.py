"""A verified record, written out for people and for CI."""
