"""Votes that no single model's reading decides."""
