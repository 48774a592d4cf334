"""Where things are kept between runs. All of it can be deleted."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    return Path(
        os.environ.get("TOURNAMENT_CACHE") or platformdirs.user_cache_dir("tournament"), name
    )
