"""Getting a validated object out of what a model wrote."""
