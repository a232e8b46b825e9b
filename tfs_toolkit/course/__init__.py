"""What a lesson needs in order to run anywhere."""

from pathlib import Path

from tfs_toolkit.experiments.replication import Replication

__all__ = ["replication"]


def replication() -> Replication:
    """The stored result of `tfs replicate`. It needs neither NHANES nor TensorFlow."""
    return Replication.load(Path(__file__).with_name("replication.parquet"))
