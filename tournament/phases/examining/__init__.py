"""Examiners write programs that show where candidates differ, and referees rule on the outcomes."""
