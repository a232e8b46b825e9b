"""SAS transport files: a header, rows of equal length, then blanks to a multiple of 80 bytes."""

import warnings
from hashlib import sha256
from pathlib import Path

import pandas as pd

from tfs_toolkit.datasets.nhanes.catalogue import Source


def check(path: Path, source: Source) -> None:
    """Raise ValueError unless this is a whole XPT file. It may be a revision of the source."""
    content = path.read_bytes()
    if not content.startswith(b"HEADER RECORD*******LIBRARY HEADER RECORD"):
        raise ValueError("it is not an XPT file (an error page or a login page, perhaps)")
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of an odd length, which is refused below
            pd.read_sas(path, format="xport", encoding="latin-1", iterator=True) as reader,
        ):
            rest = content[reader.record_start + reader.nobs * reader.record_length :]
    except (ValueError, TypeError, KeyError, ZeroDivisionError) as error:
        raise ValueError("its header is cut short or damaged") from error
    # The format has no row count, so a cut between two rows leaves a valid file. But CDC's
    # revisions carry a new time stamp: fewer rows under the old one mean that some were lost.
    same_edition = content[160:176].startswith(source.written.encode())
    lost_rows = reader.nobs < (source.rows if same_edition else 1)
    if len(content) % 80 or rest.strip(b" ") or lost_rows:
        raise ValueError("it is cut short")


def is_revised(path: Path, source: Source) -> bool:
    """Whether the file is known to differ from the one behind our figures."""
    return source.sha256 not in ("", sha256(path.read_bytes()).hexdigest())


def read(path: Path, wanted: set[str]) -> pd.DataFrame:
    """Those of the wanted variables that the file has, indexed by participant."""
    table = pd.read_sas(path, format="xport", encoding="latin-1").rename(columns=str.upper)
    if "SEQN" not in table or table["SEQN"].duplicated().any():
        raise ValueError(
            f"{path} does not have one row for each participant (SEQN), as it had when this "
            "release was made. Upgrade tfs_toolkit, or load a table that was built earlier."
        )
    table = table.set_index("SEQN").select_dtypes("number")
    table = table.loc[:, table.columns.isin(wanted)]
    return table.mask(table.abs() < 1e-70, 0.0)  # pandas reads a zero as 5.4e-79
