# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from . import charts as charts
from . import course as course
from . import datasets as datasets
from . import widgets as widgets
from .bayes.classifier import VariationalClassifier as VariationalClassifier
from .experiments.compare import compare as compare
from .experiments.replicate import replicate as replicate
from .experiments.replication import Replication as Replication
from .focused.regression import RegressionSelector as RegressionSelector
from .focused.selector import TargetFocusedSelector as TargetFocusedSelector
from .information.functions import fscmrmr as fscmrmr
from .information.functions import fsrmrmr as fsrmrmr
from .information.mutual import adaptive_partition as adaptive_partition
from .information.mutual import mutual_information as mutual_information
from .information.mutual import mutual_information_matrix as mutual_information_matrix
from .information.selector import MRMRSelector as MRMRSelector
from .models.frozen import load_model as load_model
from .tables.files import read_table as read_table
from .validation.calculator import write_calculator as write_calculator
from .validation.evaluate import evaluate as evaluate
from .validation.page import write_report as write_report
from .validation.validate import validate as validate
from .widgets.workbench.panel import explore as explore

__version__: str
