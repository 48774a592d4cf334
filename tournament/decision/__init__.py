"""What the user brings: a question, and whatever criteria and candidates they have."""
