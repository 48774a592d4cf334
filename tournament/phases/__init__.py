"""The steps of a decision. `tournament.pipeline` puts them in order."""
