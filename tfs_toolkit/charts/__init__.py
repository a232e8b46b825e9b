"""From tidy frames to Altair charts."""

from tfs_toolkit.charts.output import FORMATS, save, to_html_image
from tfs_toolkit.charts.path import path_chart

__all__ = ["FORMATS", "path_chart", "save", "to_html_image"]
