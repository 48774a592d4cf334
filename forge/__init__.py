"""Checks: writing them, admitting them by their controls, and turning results into scores."""
