"""Small tables with planted answers."""

import numpy as np
import pandas as pd

import tfs_toolkit as tfs


def planted(rows=500, noise=6, seed=0, bias=-1.5):
    """`ill` depends on a, b and c, in that order of strength. The rest is noise."""
    rng = np.random.default_rng(seed)
    names = [*(f"noise{j}" for j in range(noise)), "c", "b", "a"]
    X = pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)
    logit = bias + 2.6 * X["a"] + 1.7 * X["b"] - 1.0 * X["c"]
    return X, pd.Series(np.where(rng.logistic(size=rows) < logit, "ill", "well"))


def select(X, y, sample_weight=None, groups=None, counts=None, **parameters):
    selector = tfs.TargetFocusedSelector(**{"random_state": 0, "progress": False, **parameters})
    return selector.fit(X, y, sample_weight=sample_weight, groups=groups, counts=counts)


def notes(selector):
    return " ".join(selector.notes_)


def indicators(y, classes):
    return (np.asarray(y)[:, None] == classes).astype(np.float32)


NAME = "Quillfeather"  # no shared result may hold this, nor anything else from one row


def ward(rows=4000, seed=0):
    """A table of patients with known odds ratios, and names in the places where they turn up."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(60, 12, rows).round(),  # 1.05 a year
            "sodium": rng.normal(140, 4, rows).round(),  # 1.5 a unit outside 138 to 142
            "smoker": rng.choice(["never", "former", "current"], rows, p=[0.5, 0.3, 0.2]),  # 3
            "insured": rng.random(rows) < 0.6,  # 0.4
            "admitted": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(999, size=rows), "D"),
            "troponin": rng.lognormal(size=rows),  # means nothing, but is ordered for the ill
            "patient": [f"{NAME} {i}" for i in range(rows)],
        }
    )
    logit = (
        np.log(1.05) * (X["age"] - 60) + np.log(1.5) * ((X["sodium"] - 140).abs() - 2).clip(0) - 2.6
    )
    logit += np.log(3) * (X["smoker"] == "current") + np.log(0.4) * X["insured"]
    logit += np.log(1.002) * (X["admitted"] - X["admitted"].min()).dt.days
    ill = rng.logistic(size=rows) < logit
    X["troponin"] = X["troponin"].where(rng.random(rows) < np.where(ill, 0.6, 0.2))
    X.loc[:1, "smoker"] = f"ask {NAME}"
    return X, pd.Series(np.where(ill, "ill", "well"), name="status")


def visits(patients=80, each=8, seed=0):
    """Repeat visits, where who the patient is says much about the outcome: X, y and patient."""
    rng, patient = np.random.default_rng(seed), np.repeat(np.arange(patients), each)
    X = pd.DataFrame(
        {"name": [f"{NAME} {k}x" for k in patient], "dose": rng.normal(size=len(patient))}
    )
    ill = rng.logistic(size=len(X)) < 2 * rng.normal(size=patients)[patient] + 1.5 * X["dose"] - 1
    return X, pd.Series(np.where(ill, "ill", "well"), name="status"), patient
