"""Scripts that another Python runs. They need only the standard library of Python 3.8."""

from pathlib import Path

FOLDER = Path(__file__).parent
