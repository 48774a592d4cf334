"""Challengers: candidates whose writers have seen the evidence, and the trials that they face."""
