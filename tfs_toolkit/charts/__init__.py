"""From tidy frames to Altair charts."""

from tfs_toolkit.charts.information import matrix_chart, partition_chart, redundancy_chart
from tfs_toolkit.charts.methods import errors_chart, methods_chart, timing_chart
from tfs_toolkit.charts.output import FORMATS, image, save
from tfs_toolkit.charts.path import path_chart
from tfs_toolkit.charts.posterior import curves_chart, odds_chart, trace_chart, weights_chart
from tfs_toolkit.charts.ranking import score_chart
from tfs_toolkit.charts.selection import cost_chart, step_chart
from tfs_toolkit.charts.style import themed
from tfs_toolkit.charts.validation import (
    calibration_chart,
    decision_chart,
    points_chart,
    precision_recall_chart,
    roc_chart,
    side_by_side,
    stability_chart,
    subgroups_chart,
)

__all__ = [
    "FORMATS",
    "calibration_chart",
    "cost_chart",
    "curves_chart",
    "decision_chart",
    "errors_chart",
    "image",
    "matrix_chart",
    "methods_chart",
    "odds_chart",
    "partition_chart",
    "path_chart",
    "points_chart",
    "precision_recall_chart",
    "redundancy_chart",
    "roc_chart",
    "save",
    "score_chart",
    "side_by_side",
    "stability_chart",
    "step_chart",
    "subgroups_chart",
    "themed",
    "timing_chart",
    "trace_chart",
    "weights_chart",
]
