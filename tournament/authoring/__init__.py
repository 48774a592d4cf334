"""Writing a decision file: a start, a quick check, and a schema for editors."""
