"""Files that cells need as data. The host fills this in as it sends the code."""

FILES: dict[str, bytes] = {}
"""All that lies in a `plugins` folder, by its path from this one."""
