"""A run on disk: its journal, the files that the journal seals, and the two journalled seams."""
