"""Runs inputs in each candidate's cell, and turns their outcomes into differences and cells."""
