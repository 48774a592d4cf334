"""The code that observes outcomes in a cell: Python 3.8, and the standard library only.

It is laid in the candidate's folder as the package `_observing`, so its imports are relative.
"""
