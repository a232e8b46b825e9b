"""What kind of file this is, from how it begins."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from typing import IO, Any, NoReturn

from tfs_toolkit.tables.limits import FEWER, MAX_FILE_BYTES, check_size

_PACKED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_UNPACKING_ERRORS = OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile
_TABLES = {
    rb"PAR1.{,999}\0": "parquet",  # PAR1 alone is also a protein
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0": "dta",
    rb"\$FL[23]": "sav",
    rb".{40}ASCII SPSS PORT FILE": "por",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}
_OTHERS = {
    rb"RD[ABX][23]\n|[ABX]\n\0\0\0|A\n[23]\n\d+\n": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalogue of labels",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1|FEA1": "an Arrow or Feather file",
    rb"\x93NUMPY|PK\x03\x04.{26}\w+\.npy": "a NumPy file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"SQLite format|\0\x01\0\0Standard (Jet|ACE)": "a database",
    rb"[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{8}\0\0": "a dBase file",
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar": "a 7z, RAR, zstd or tar archive",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis\.opendocument\.(?!spreadsheet)": "a document",
    rb"\xd0\xcf\x11\xe0(?!.*(W\0o\0r\0k\0)?[bB]\0o\0o\0k\0).*W\0o\0r\0d\0D\0": "a Word document",
}
_OTHER_TEXT = {
    r"\s*<(!doctype|html|table|meta|head|body)\b": "a web page",
    r"\s*<(\?xml|\w+[^,;\t\n]*>\s*<)": "XML",
    r"\{\\rtf": "a rich-text document",
    r'\s*(\[\s*)?(\{\s*"|\[\s*["\d])': "JSON",
    r"(\s*%.*\n)*\s*@relation\b": "an ARFF file",
    r"(?s:.*)\0": "of a binary kind that is not known here",
}
_ZIPPED = {"word/": "a Word document", "ppt/": "a slide show", "Index/": "an Apple iWork file"}


def kind_of(data: bytes) -> str:
    """The name of the file's reader, which is "text" if no other fits."""
    for start, what in _OTHERS.items():
        if re.match(start, data, re.DOTALL):
            _refuse(what)
    return next((kind for start, kind in _TABLES.items() if re.match(start, data, re.S)), "text")


def refuse_other_text(beginning: str) -> None:
    for start, what in _OTHER_TEXT.items():
        if re.match(start, beginning, re.IGNORECASE):
            _refuse(what)


def _refuse(what: str) -> NoReturn:
    raise ValueError(
        f"The file is {what}, not CSV, a workbook, Parquet, Stata, SPSS or SAS data. Export its "
        "table as one of those."
    )


def unpacked(data: bytes) -> bytes:
    """The one file inside a gzip, bzip2, xz or zip file. Any other is returned as it is."""
    try:
        for start, library in _PACKED.items():
            if re.match(start, data):
                return _whole(library.open(io.BytesIO(data)))
        if data.startswith(b"PK\x03\x04") and zipfile.is_zipfile(io.BytesIO(data)):
            return _unzipped(zipfile.ZipFile(io.BytesIO(data))) or data
        return data
    except _UNPACKING_ERRORS as error:
        raise ValueError("This compressed file is cut short, or has a password.") from error


def _whole(file: IO[bytes]) -> bytes:
    """It is measured first, which takes time but no memory."""
    check_size("Unpacked, the file", file.seek(MAX_FILE_BYTES + 1), "bytes", MAX_FILE_BYTES, FEWER)
    file.seek(0)
    return file.read()


def _unzipped(archive: zipfile.ZipFile) -> bytes | None:
    """A workbook is a zip file too, and stays packed."""
    size = sum(part.file_size for part in archive.infolist())
    check_size("Unpacked, the file", size, "bytes", MAX_FILE_BYTES, FEWER)
    names = [name for name in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|$)", name)]
    if any(name.startswith("xl/") or name == "mimetype" or name.endswith(".npy") for name in names):
        return None
    for folder, what in _ZIPPED.items():
        if any(name.startswith(folder) for name in names):
            _refuse(what)
    if len(names) != 1:
        raise ValueError(f"This zip file holds {len(names)} files. Unpack it, and choose one.")
    return archive.read(names[0])
