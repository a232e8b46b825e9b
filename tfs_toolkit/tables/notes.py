"""Notes that the report and the workbench single out, whatever their wording."""

from collections.abc import Iterable
from typing import Literal, Self

Kind = Literal["leak", "idle code", "other"]


class Note(str):
    """A sentence that knows its kind. A plain string counts as a note of the kind "other".

    >>> notes = [Note("Age gives the outcome away.", "leak"), "Two rows were left out."]
    >>> of_kind(notes, "leak")
    ['Age gives the outcome away.']
    """

    kind: Kind

    def __new__(cls, text: str, kind: Kind = "other") -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note


def of_kind(notes: Iterable[str], kind: Kind) -> list[str]:
    return [note for note in notes if getattr(note, "kind", "other") == kind]
