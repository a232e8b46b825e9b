"""Where downloads and built tables are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The folder that `TFS_DATA` names, or else this platform's cache folder for the toolkit.

    It may not exist yet. Everything in it can be deleted, and is made again when needed.
    """
    folder = os.environ.get("TFS_DATA") or user_cache_path("tfs_toolkit", appauthor=False)
    return Path(folder).expanduser()
