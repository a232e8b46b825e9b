"""Getting CDC's files. Only a whole XPT file ever enters the cache."""

import filecmp
import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfs_toolkit.datasets.cache import cache_folder
from tfs_toolkit.datasets.nhanes import xpt
from tfs_toolkit.datasets.nhanes.catalogue import Source
from tfs_toolkit.lazy import import_late
from tfs_toolkit.progress import progress_bar

CDC = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public"
RETRIES = 2
TIMEOUT = (5, 30)  # seconds to wait for a connection, and then for each piece of a file
_OTHER_WAYS = (
    "Or set TFS_NHANES_SOURCE to another address or a folder with CDC's files. Or run `tfs fetch "
    "nhanes` on another machine, and open the Parquet file that it makes with datasets.load(path)."
)


def obtain(sources: list[Source]) -> dict[Source, Path]:
    """A sound local file for each source. A folder is read in place, and an address is cached."""
    base = os.environ.get("TFS_NHANES_SOURCE") or CDC
    if not base.lower().startswith(("http://", "https://")):
        return _in_folder(Path(base).expanduser(), sources)
    folder = cache_folder() / "nhanes" / "xpt"
    if wanted := [source for source in sources if _fault(folder, source)]:
        _download(base.rstrip("/"), folder, wanted)
    return {source: folder / source.name for source in sources}


def _fault(folder: Path, source: Source) -> str | None:
    """What is wrong with the folder's copy of a file, if anything."""
    try:
        xpt.check(folder / source.name, source)
    except (FileNotFoundError, NotADirectoryError):
        return "it is not there"
    except ValueError as error:
        return str(error)
    return None


def _in_folder(folder: Path, sources: list[Source]) -> dict[Source, Path]:
    for source in sources:
        if fault := _fault(folder, source):
            raise OSError(
                f"Cannot use {folder / source.name}: {fault}. Put a copy of {CDC}/{source.name} "
                "there, or correct TFS_NHANES_SOURCE, or unset it to download from CDC."
            )
    return {source: folder / source.name for source in sources}


def _download(base: str, folder: Path, sources: list[Source]) -> None:
    """Stop at the first file that cannot be had: with no network, the rest would fail too."""
    pooch = import_late("pooch")
    registry = dict.fromkeys(source.name for source in sources)  # no hashes: CDC revises files
    fetcher = pooch.Pooch(folder, f"{base}/", registry, retry_if_failed=RETRIES)
    size = sum(source.size for source in sources)
    print(
        f"Downloading {len(sources):,} NHANES file(s), about {size / 1e6:,.1f} MB, from {base} to "
        f"{folder}. If interrupted, run this again: finished files are kept.",
        file=sys.stderr,
    )
    log = pooch.get_logger()
    level = log.level
    log.setLevel("WARNING")  # or it prints a line for every file
    try:
        with progress_bar(None, "Downloading", total=size, unit="B", unit_scale=True) as progress:
            for source in sources:
                _fetch(fetcher, source)
                progress.update(source.size)
    finally:
        log.setLevel(level)


def _fetch(fetcher: Any, source: Source) -> None:
    """Pooch retries, and moves the file into place only when `_get_whole` accepts it."""
    requests = import_late("requests")
    path = fetcher.abspath / source.name
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and _fault(fetcher.abspath, source):
        path.unlink(missing_ok=True)
    try:
        fetcher.fetch(source.name, downloader=partial(_get_whole, source))
    except (requests.RequestException, ValueError) as error:
        if isinstance(error, requests.HTTPError):
            cause = f"the server answered {error.response.status_code} {error.response.reason}"
        elif isinstance(error, requests.exceptions.ChunkedEncodingError):
            cause = "it is cut short"
        elif isinstance(error, requests.ConnectionError | requests.Timeout):
            cause = f"the server cannot be reached ({type(error).__name__})"
        else:
            cause = str(error)
        raise OSError(
            f"Cannot download {fetcher.get_url(source.name)}: {cause}. Check your network and "
            f"try again: finished files are kept. {_OTHER_WAYS}"
        ) from error


def _get_whole(source: Source, url: str, draft: str, fetcher: Any) -> None:
    get = import_late("pooch").HTTPDownloader(chunk_size=2**16, timeout=TIMEOUT)
    get(url, draft, fetcher)
    xpt.check(Path(draft), source)
    if xpt.is_revised(Path(draft), source):  # no hash vouches for it, so a second copy must
        with TemporaryDirectory() as folder:
            get(url, second := Path(folder, "second.xpt"), fetcher)
            if not filecmp.cmp(draft, second, shallow=False):
                raise ValueError("two downloads of it differ, so one is damaged or cut short")
