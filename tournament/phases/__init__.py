"""The steps of a decision. `tournament.loop.pipeline` puts them in order."""
