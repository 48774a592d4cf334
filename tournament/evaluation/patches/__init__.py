"""`eval --patches`: how well each way of choosing among labelled patches chooses."""
