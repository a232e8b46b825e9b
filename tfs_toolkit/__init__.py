"""Which few measurements tell you, with confidence, about the one class you care about?

Names load on first use, so importing the package costs nothing and never starts TensorFlow.
"""

from typing import TYPE_CHECKING, Any

from tfs_toolkit.lazy import import_late

if TYPE_CHECKING:
    from tfs_toolkit import charts, course, datasets, widgets
    from tfs_toolkit.bayes.classifier import VariationalClassifier
    from tfs_toolkit.experiments.compare import compare
    from tfs_toolkit.experiments.replicate import replicate
    from tfs_toolkit.experiments.replication import Replication
    from tfs_toolkit.focused.selector import TargetFocusedSelector
    from tfs_toolkit.information.functions import fscmrmr, fsrmrmr
    from tfs_toolkit.information.mutual import (
        adaptive_partition,
        mutual_information,
        mutual_information_matrix,
    )
    from tfs_toolkit.information.selector import MRMRSelector
    from tfs_toolkit.tables.files import read_table
    from tfs_toolkit.validation.evaluate import evaluate
    from tfs_toolkit.validation.page import write_report
    from tfs_toolkit.widgets.workbench.panel import explore

__version__ = "0.1.0"
__all__ = [
    "MRMRSelector",
    "Replication",
    "TargetFocusedSelector",
    "VariationalClassifier",
    "adaptive_partition",
    "charts",
    "compare",
    "course",
    "datasets",
    "evaluate",
    "explore",
    "fscmrmr",
    "fsrmrmr",
    "mutual_information",
    "mutual_information_matrix",
    "read_table",
    "replicate",
    "widgets",
    "write_report",
]

_HOMES = {
    "MRMRSelector": "information.selector",
    "Replication": "experiments.replication",
    "TargetFocusedSelector": "focused.selector",
    "VariationalClassifier": "bayes.classifier",
    "adaptive_partition": "information.mutual",
    "compare": "experiments.compare",
    "evaluate": "validation.evaluate",
    "explore": "widgets.workbench.panel",
    "fscmrmr": "information.functions",
    "fsrmrmr": "information.functions",
    "mutual_information": "information.mutual",
    "mutual_information_matrix": "information.mutual",
    "read_table": "tables.files",
    "replicate": "experiments.replicate",
    "write_report": "validation.page",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_late(f"{__name__}.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
