"""Ballots, their quick parse and their count. Nothing here calls a model."""
