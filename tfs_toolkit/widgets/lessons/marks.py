"""A panel that several explorers share."""

import altair as alt

from tfs_toolkit.charts.style import BLUE, RATES
from tfs_toolkit.widgets.machinery.explorer import layer

_LINES = {"confidence": ("Confidence", BLUE), **{key: RATES[key] for key in ("fn_rate", "fp_rate")}}


def rate_lines(frame: str, x: alt.X, now: str, errors_only: bool = False) -> alt.LayerChart:
    """A frame's confidence, fn_rate and fp_rate against x, with a rule where `now` is true."""
    keys = list(_LINES)[errors_only:]
    names, colours = map(list, zip(*(_LINES[key] for key in keys), strict=True))
    renamed: dict = {name: f"datum.{key}" for key, name in zip(keys, names, strict=True)}
    scale = alt.Scale(zero=True) if errors_only else alt.Scale(domain=[0, 1])
    lines = (
        layer(frame)
        .transform_calculate(**renamed)
        .transform_fold(names, as_=["figure", "share"])
        .mark_line(point=True)
        .encode(
            x,
            alt.Y("share:Q", title="Share of rows (0 to 1)", scale=scale),
            alt.Color("figure:N", title=None)
            .scale(domain=names, range=colours)
            .legend(orient="bottom", columns=2),
            tooltip=["figure:N", x.shorthand, "share:Q"],
        )
    )
    return layer(frame).transform_filter(now).mark_rule().encode(x) + lines
