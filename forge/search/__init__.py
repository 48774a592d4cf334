"""Makes the inputs on which candidates are compared when nobody wrote any.

All of it reads source text. A project's code runs only in cells.
"""
