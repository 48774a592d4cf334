"""Where a program's time goes under a measured check. `profiler.py` runs in the cell."""
