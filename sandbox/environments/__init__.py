"""Builds the root file systems and images in which cells run."""
