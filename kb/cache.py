"""Where downloads that every shop shares are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_directory() -> Path:
    return Path(os.environ.get("DESKHAND_CACHE_DIR") or user_cache_path("deskhand"))
