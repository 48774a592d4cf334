"""Which models can be called: the config, the catalog, keys and a council's members."""
