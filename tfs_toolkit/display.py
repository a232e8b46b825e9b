"""How a result shows itself, as text in a terminal and as HTML in a notebook."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from types import MappingProxyType
from typing import Any, NamedTuple

import pandas as pd


class Display(NamedTuple):
    """What a result has to show. The chart is a function, since text has no use for it."""

    sentences: list[str]
    table: pd.DataFrame
    chart: Callable[[], Any] | None
    notes: Sequence[str] = ()
    more: Mapping[str, pd.DataFrame] = MappingProxyType({})  # further tables, by heading
    most_rows: int | None = 60

    def lines(self) -> list[str]:
        """The sentences, and then the notes."""
        return [*self.sentences, *(f"Note: {note}" for note in self.notes)]

    def text(self, table: bool = True, **layout: Any) -> str:
        """The lines and the table. `layout` goes to `DataFrame.to_string`."""
        lines = self.lines()
        if table and len(self.table):
            lines += ["", self.table.to_string(index=False, **layout)]
        for heading, frame in self.more.items() if table else ():
            lines += ["", heading, frame.to_string(index=False)]
        return "\n".join(lines)

    def html(self, reword: Callable[[str], str] = str) -> str:
        """The lines, each passed through `reword`, and then the table and the chart."""
        from tfs_toolkit.charts import image  # Altair is slow to import

        parts = [f"<p>{escape(reword(line))}</p>" for line in self.lines()]
        if len(self.table):
            parts.append(self.table.to_html(index=False, max_rows=self.most_rows, na_rep=""))
            for heading, frame in self.more.items():
                parts += [f"<p><b>{escape(heading)}</b></p>", frame.to_html(index=False)]
            parts += [image(self.chart())] if self.chart else []
        # These classes stop MathJax from reading a label's dollar signs as maths.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Displayed:
    """A result that prints as its `summary`, and that a notebook draws from its `_display`."""

    def _display(self) -> Display:
        raise NotImplementedError

    def summary(self) -> str:
        """What was found, any notes and the main table, as text."""
        return self._display().text()

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._display().html()
