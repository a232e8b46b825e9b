"""From tidy frames to Altair charts."""

from tfs_toolkit.charts.methods import errors_chart, methods_chart, timing_chart
from tfs_toolkit.charts.output import FORMATS, save, to_html
from tfs_toolkit.charts.path import path_chart
from tfs_toolkit.charts.ranking import score_chart

__all__ = [
    "FORMATS",
    "errors_chart",
    "methods_chart",
    "path_chart",
    "save",
    "score_chart",
    "timing_chart",
    "to_html",
]
