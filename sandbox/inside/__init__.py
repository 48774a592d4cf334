"""The code that runs inside a sandbox, where there is only the standard library.

`supervisor` is the first process. Before it reads a job it forks two `keeper`s, one for checks
and one for candidates, and every process of a cell is forked from one of those. So a cell starts
warm, yet from memory that has never held a check, a candidate or a result.

The host sends these modules as the package `_cell`, so their imports must be relative.
"""
