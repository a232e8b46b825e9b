"""Sets a notebook up for a lesson."""

import warnings
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from IPython import get_ipython

from tfs_toolkit.charts import image


def start() -> None:
    """From here on, show numbers to three places, and charts as images that need no network.

    `tfs.widgets.show(chart)` still gives a chart with tooltips.
    """
    np.set_printoptions(precision=3, suppress=True, legacy="1.25")  # 0.5, not np.float64(0.5)
    pd.options.display.precision, pd.options.display.max_colwidth = 3, 100
    if shell := get_ipython():
        shell.run_line_magic("precision", "3")
        shell.display_formatter.mimebundle_formatter.for_type(alt.TopLevelMixin, _as_image)


def _as_image(chart: Any, **_: Any) -> dict[str, str]:
    return {"text/html": image(chart), "text/plain": "A chart"}


def tensorflow() -> tuple[Any, Any, Any]:
    """TensorFlow, TensorFlow Probability and the Keras that it needs, imported without notices."""
    from tfs_toolkit.bayes.loading import load

    tf = load("tensorflow")
    load("tensorflow_probability.python.layers")
    # TFP's layers call Keras by deprecated names, which a student can do nothing about.
    warnings.filterwarnings("ignore", module="tensorflow_probability|tf_keras")
    return tf, load("tensorflow_probability"), load("tf_keras")
