"""Measuring the tournament: known-answer tasks, rival ways to answer them, and calibration."""
