"""Sampling a measure and scoring the samples. docs/measures.md explains the method."""
