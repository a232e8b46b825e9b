"""Cards of points: what they lose against their models, and how they compare with FasterRisk's.

    python -m benchmarks.cards                       # the card against its model
    python -m benchmarks.cards PYTHON [TABLE ...]    # against FasterRisk, run by that interpreter

FasterRisk pins old libraries, so give it an environment of its own:

    python3.11 -m venv build/fasterrisk && build/fasterrisk/bin/pip install fasterrisk

Every card may have five features, and is scored by its AUC on a held-out quarter of the rows.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit

import tfs_toolkit as tfs
from benchmarks import real_studies

FEATURES = 5
STUDIES = [
    *("MASS::Pima.tr2", "medicaldata::blood_storage", "modeldata::attrition", "survival::gbsg"),
    *("DAAG::mifem", "mosaicData::HELPrct"),
]
TWO_CLASSES = ["breast_cancer", "ionosphere", *STUDIES, "nhanes_undiagnosed"]
SEVERAL = ["satlog", "nhanes_diabetes", "nhanes_heart"]


def splits(name, count):
    """A card, its model, and the training and test rows."""
    if name in STUDIES:
        (X, y), focus = real_studies.load(name), 1
    else:
        data = tfs.datasets.load(name)
        X, y, focus = data.X, data.y.to_numpy(), data.focus
    for train, test in StratifiedShuffleSplit(count, test_size=0.25, random_state=1).split(X, y):
        model = tfs.TargetFocusedSelector(focus, max_features=FEATURES, cv=None, progress=False)
        model.fit(X.iloc[train], y[train])
        yield model, X, y == focus, train, test


def against_its_model(name):
    rows = []
    for model, X, y, _, test in splits(name, 3 if name.startswith("nhanes") else 10):
        found = {
            "model": roc_auc_score(y[test], model.predict_proba(X.iloc[test])[:, model._focus])
        }
        try:
            card = model.points(all_levels=True)
        except ValueError:
            rows.append(found | {"refused": 1})
            continue
        loss = found["model"] - roc_auc_score(y[test], card.score(X.iloc[test]))
        rows.append(found | {"loss": loss, "lines": len(card.table), "refused": 0})
    table = pd.DataFrame(rows).reindex(columns=["model", "loss", "lines", "refused"])
    return table.mean().to_dict() | {"worst loss": table["loss"].max()}


def yes_or_no(X, train):
    """What FasterRisk needs: levels, blanks, and "at most" each training decile, by feature."""
    questions = []
    for j, (_, cells) in enumerate(X.items()):
        if cells.dtype.kind in "biuf":
            cuts = cells.iloc[train].astype(float).quantile(np.arange(1, 10) / 10, "lower").unique()
            answers = [cells <= cut for cut in cuts]
        else:
            answers = [cells == level for level in cells.iloc[train].dropna().unique()]
        questions += [(j, yes) for yes in [*answers, cells.isna()] if yes.iloc[train].nunique() > 1]
    features, answers = zip(*questions, strict=True)
    return np.column_stack(answers).astype(bool), np.array(features)


def against_fasterrisk(name, python):
    rows = []
    for model, X, y, train, test in splits(name, 2 if name.startswith("nhanes") else 5):
        start = time.perf_counter()
        card = model.points(all_levels=True)
        ours = {"ours": roc_auc_score(y[test], card.score(X.iloc[test]))}
        ours["seconds"], (answers, features) = time.perf_counter() - start, yes_or_no(X, train)
        with tempfile.TemporaryDirectory() as folder:
            file, script = Path(folder, "split.npz"), Path(__file__).with_name("fasterrisk_card.py")
            np.savez(file, X=answers, y=y, train=train, test=test, features=features, most=FEATURES)
            done = subprocess.run([python, script, file], capture_output=True, check=True)
        rows.append(ours | json.loads(done.stdout.splitlines()[-1]))
    return pd.DataFrame(rows).mean().round(3).to_dict()


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # a test row may have a level that the training rows lack
    if sys.argv[1:]:
        for name in sys.argv[2:] or TWO_CLASSES:
            print(name, against_fasterrisk(name, sys.argv[1]), flush=True)
    else:
        found = {name: against_its_model(name) for name in TWO_CLASSES + SEVERAL}
        print(pd.DataFrame(found).T.round(4).to_string())
