"""A round, the evidence that it returns, and the verdict that follows from that."""
