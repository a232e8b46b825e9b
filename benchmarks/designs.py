"""Simulated studies whose truth is known. Each takes a random generator and returns a `Study`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

NEW_ROWS = 500


class Study(NamedTuple):
    X: pd.DataFrame  # real features are named x0, x1 and so on, and the others noise0 and so on
    y: np.ndarray
    new: pd.DataFrame
    risk: np.ndarray  # of the new rows
    rows: dict = {}  # noqa: RUF012 (groups or weights, for `fit`)
    settings: dict = {}  # noqa: RUF012 (for the selector)
    log_odds_ratio: float | None = None  # of x0, per unit
    shape: Callable | None = None  # or, where it is curved, the log odds along x0


def _named(values, real):
    names = [f"x{j}" if j < real else f"noise{j - real}" for j in range(values.shape[1])]
    return pd.DataFrame(values, columns=names)


def independent(rng, rows, columns, effects=(), bias=-1.0, correlation=0.0, **fields):
    """Straight effects among normal columns."""
    values = np.sqrt(1 - correlation) * rng.normal(size=(rows + NEW_ROWS, columns))
    values += np.sqrt(correlation) * rng.normal(size=(len(values), 1))
    risk = expit(bias + values[:, : len(effects)] @ np.array(effects))
    X, y = _named(values, len(effects)), (rng.random(len(risk)) < risk).astype(int)
    return Study(X[:rows], y[:rows], X[rows:], risk[rows:], **fields)


def rare(rng):
    """About ten events, and at least five. The odds ratio is 4.5."""
    settings = {"required": ["x0"], "curves": False}
    study = independent(rng, 5000, 1, [1.5], -7.3, settings=settings, log_odds_ratio=1.5)
    return study if study.y.sum() >= 5 else rare(rng)


def survey(rng, effects=()):
    """Whole weights of 1, 5 and 25."""
    study = independent(rng, 600, 30, effects, log_odds_ratio=effects[0] if effects else None)
    return study._replace(rows={"sample_weight": rng.choice([1, 5, 25], 600)})


def case_control(rng):
    """All the cases and a twentieth of the controls, who are weighted to stand for the rest."""
    study = independent(rng, 8000, 10, [0.5], -4.0, log_odds_ratio=0.5)
    kept = (study.y == 1) | (rng.random(8000) < 0.05)
    weights = np.where(study.y[kept], 1, 20)
    return study._replace(X=study.X[kept], y=study.y[kept], rows={"sample_weight": weights})


def hospitals(rng, count, effect=0.0, unequal=False, required=False):
    """Hospitals differ in their risk. Ten columns of noise describe the hospital, and x0 the
    patient. The truth is the risk over all hospitals, which a model without them estimates.
    """
    sizes = np.maximum(100 * rng.lognormal(size=count), 10).astype(int) if unequal else 150
    hospital = np.repeat(np.arange(count), sizes)
    values = np.column_stack(
        [rng.normal(size=len(hospital)), rng.normal(size=(count, 10))[hospital]]
    )
    logit = -1 + effect * values[:, 0] + rng.normal(size=count)[hospital]
    new = rng.normal(size=(NEW_ROWS, 11))
    risk = expit(-1 + effect * new[:, :1] + rng.normal(size=4000)).mean(axis=1)
    X, new = (_named(part, real=int(effect > 0)) for part in (values, new))
    settings = {"required": ["noise0"], "curves": False} if required else {}
    y = (rng.logistic(size=len(logit)) < logit).astype(int)
    return Study(X, y, new, risk, {"groups": hospital}, settings)


def repeat_visits(rng, **settings):
    """Ten visits that say the same."""
    study = independent(rng, 200, 10, [0.7], settings=settings, log_odds_ratio=0.7)
    patient = np.repeat(np.arange(200), 10)
    return study._replace(X=study.X.iloc[patient], y=study.y[patient], rows={"groups": patient})


SHAPES = {
    "threshold": lambda x: -2.5 + 2.5 * (x > 1),
    "V": lambda x: -3 + 2 * np.abs(x),
    "U": lambda x: -2.5 + 0.8 * x**2,
}


def curve(rng, shape, rows=5000):
    X = _named(rng.normal(size=(rows + NEW_ROWS, 1)), real=1)
    risk = expit(SHAPES[shape](X["x0"].to_numpy()))
    y = (rng.random(rows) < risk[:rows]).astype(int)
    return Study(X[:rows], y, X[rows:], risk[rows:], shape=SHAPES[shape])


def network(rng, logit, rows):
    """For hidden layers."""
    X = _named(rng.normal(size=(rows + NEW_ROWS, 6)), real=2)
    risk = expit(logit(X["x0"], X["x1"]).to_numpy())
    y = (rng.random(rows) < risk[:rows]).astype(int)
    return Study(X[:rows], y, X[rows:], risk[rows:], settings={"hidden_units": (16,)})


def product(a, b):
    return a * (1.5 + 2 * b)


def bowl(a, b):
    return -1.5 + 0.6 * (a**2 + b**2)


def plane(a, b):
    return -2 + a + 0.5 * b


DESIGNS = {
    "Noise, 100 x 30": partial(independent, rows=100, columns=30),
    "Noise, 200 x 10": partial(independent, rows=200, columns=10),
    "Noise, 200 x 300": partial(independent, rows=200, columns=300),
    "Noise, 3,000 x 20": partial(independent, rows=3000, columns=20),
    "Noise, 200 x 30, correlated at 0.7": partial(
        independent, rows=200, columns=30, correlation=0.7
    ),
    "3 signals, 300 x 300": partial(independent, rows=300, columns=300, effects=[0.8] * 3),
    "3 signals, 500 x 10": partial(independent, rows=500, columns=10, effects=[0.8] * 3),
    "7 faint signals, 200 x 10": partial(independent, rows=200, columns=10, effects=[0.35] * 7),
    "Survey weights, noise": survey,
    "Survey weights, 1 signal": partial(survey, effects=[0.7]),
    "Weighted cases and controls": case_control,
    "6 hospitals, noise": partial(hospitals, count=6),
    "12 hospitals, noise": partial(hospitals, count=12),
    "12 unequal hospitals, noise": partial(hospitals, count=12, unequal=True),
    "40 hospitals, noise": partial(hospitals, count=40),
    "6 hospitals, 1 signal within": partial(hospitals, count=6, effect=0.5),
    "12 hospitals, 1 signal within": partial(hospitals, count=12, effect=0.5),
    "12 hospitals, one of their traits required": partial(hospitals, count=12, required=True),
    "200 patients, 10 visits each": repeat_visits,
    "The same, with the signal required": partial(repeat_visits, required=["x0"], curves=False),
    "10 events in 5,000": rare,
    **{f"A {name}, 5,000 rows": partial(curve, shape=name) for name in SHAPES},
    **{f"A {name}, 500 rows": partial(curve, shape=name, rows=500) for name in SHAPES},
    "Hidden layers, a product, 1,000 rows": partial(network, logit=product, rows=1000),
    "Hidden layers, a bowl, 5,000 rows": partial(network, logit=bowl, rows=5000),
    "Hidden layers, a plane, 400 rows": partial(network, logit=plane, rows=400),
}
