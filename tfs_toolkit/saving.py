"""Files that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def written_whole(path: str | Path) -> Iterator[Path]:
    """A draft to write to, which replaces `path` if all goes well. Missing folders are made."""
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        yield (draft := Path(folder, path.name))
        draft.replace(path)
