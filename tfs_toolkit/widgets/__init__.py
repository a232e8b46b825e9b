"""Explorers: each shows itself live in a notebook, and `.static()` gives it for a web page.

`explorer.py` says what one is. `live.py` and `static.py` are its two homes, and every other
explorer's file holds one lesson.
"""

from tfs_toolkit.widgets.algorithm_1 import algorithm_1
from tfs_toolkit.widgets.confidence import confidence
from tfs_toolkit.widgets.cost_budget import cost_budget
from tfs_toolkit.widgets.elbo import elbo
from tfs_toolkit.widgets.explorer import Control, Explorer, Scene, layer
from tfs_toolkit.widgets.miq_ranking import miq_ranking
from tfs_toolkit.widgets.mutual_information import mutual_information
from tfs_toolkit.widgets.offline import show
from tfs_toolkit.widgets.prior_to_posterior import prior_to_posterior
from tfs_toolkit.widgets.reparameterisation import reparameterisation
from tfs_toolkit.widgets.replication import comparison, replication
from tfs_toolkit.widgets.workbench.upload import uploaded

__all__ = [
    "Control",
    "Explorer",
    "Scene",
    "algorithm_1",
    "comparison",
    "confidence",
    "cost_budget",
    "elbo",
    "layer",
    "miq_ranking",
    "mutual_information",
    "prior_to_posterior",
    "reparameterisation",
    "replication",
    "show",
    "uploaded",
]
