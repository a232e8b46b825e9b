"""Both optimisers, against closed forms and against plain TFP training."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression, Ridge

import tfs_toolkit as tfs
from benchmarks.tfp_loop import CandidateModel, elbo_of
from tests.helpers import indicators, planted
from tfs_toolkit.bayes import hessian, newton
from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.device import Device, tf
from tfs_toolkit.bayes.elbo import elbo
from tfs_toolkit.bayes.likelihoods import CATEGORICAL, LIKELIHOODS, one_hot
from tfs_toolkit.bayes.noise import row_noise
from tfs_toolkit.bayes.posterior import Posterior


def with_bias(columns):
    return np.column_stack([np.ones(len(columns)), columns])


@pytest.mark.parametrize("bias_scale", [1, 5])
def test_gaussian_posterior_is_the_closed_form(cancer, bias_scale):
    fitted = tfs.VariationalClassifier(likelihood="gaussian", bias_scale=bias_scale)
    fitted.fit(cancer.X, cancer.y)
    X, Y = with_bias(fitted.encode(cancer.X)), indicators(cancer.y, fitted.classes_)
    prior = np.diag([bias_scale**2, *[1] * 30])
    precision = X.T @ X + np.linalg.inv(prior)
    mean, sd = (fitted.posterior_[name].to_numpy().reshape(2, 31) for name in ("mean", "sd"))
    np.testing.assert_allclose(mean.T, np.linalg.solve(precision, X.T @ Y), atol=1e-4)
    np.testing.assert_allclose(sd, np.tile(np.diag(precision) ** -0.5, (2, 1)), rtol=1e-5)

    # The ELBO falls short of the exact evidence by KL(q || posterior), which is known too.
    evidence = stats.multivariate_normal(cov=X @ prior @ X.T + np.eye(len(X))).logpdf(Y.T).sum()
    gap = np.log(np.diag(precision)).sum() - np.linalg.slogdet(precision)[1]
    assert fitted.elbo_ == pytest.approx(evidence - gap, abs=0.01)


@pytest.mark.parametrize(
    ("name", "width", "likelihood"),
    [
        ("breast_cancer", 20, "categorical"),
        ("satlog", 6, "categorical"),
        ("breast_cancer", 4, "gaussian"),
    ],
)
def test_fast_elbo_matches_a_long_adam_run_as_the_layer_computes_it(name, width, likelihood):
    data = tfs.datasets.load(name)
    table, y = data.X.iloc[:1000, -width:], data.y[:1000]
    fast = tfs.VariationalClassifier(likelihood=likelihood, bias_scale=1).fit(table, y)
    X, Y = fast.encode(table), indicators(y, fast.classes_)
    tf.keras.utils.set_random_seed(0)
    long_run = CandidateModel(width, Y.shape[1], likelihood, steps=20_000).fit(X, Y)

    ours, our_error = elbo_of(fast.model_, X, Y, likelihood)
    theirs, their_error = elbo_of(long_run.model, X, Y, likelihood)
    error = np.hypot(our_error, their_error)
    assert error < 0.4
    assert abs(ours - theirs) < 3 * error
    assert abs(fast.elbo_ - ours) < 3 * error


@pytest.mark.parametrize("likelihood", ["categorical", "gaussian"])
def test_adam_reaches_the_fast_optimisers_posterior(likelihood):
    X, y = planted(noise=1)
    fast = tfs.VariationalClassifier(likelihood=likelihood).fit(X, y)
    adam = tfs.VariationalClassifier(likelihood=likelihood, optimizer="adam", random_state=0)
    adam.fit(X, y)
    assert len(adam.elbo_trace_) == adam.adam_steps
    assert adam.elbo_ == pytest.approx(fast.elbo_, abs=0.7)
    np.testing.assert_allclose(adam.posterior_["mean"], fast.posterior_["mean"], atol=0.04)
    np.testing.assert_allclose(adam.posterior_["sd"], fast.posterior_["sd"], rtol=0.15)


def test_the_trace_rises_to_the_elbo(cancer):
    fitted = tfs.VariationalClassifier().fit(cancer.X, cancer.y)
    assert (np.diff(fitted.elbo_trace_) >= 0).all()
    assert fitted.elbo_trace_[0] < fitted.elbo_trace_[-1] == fitted.elbo_


def test_elbo_with_rare_outlying_rows_matches_exact_quadrature():
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.normal(size=2000), np.arange(2000) < 4, rng.lognormal(0, 2, 2000)])
    y = rng.logistic(size=2000) < table[:, 0] - 2 + 3 * table[:, 1] + 0.02 * table[:, 2]
    fitted = tfs.VariationalClassifier(bias_scale=1).fit(table, y)
    X, sign = with_bias(fitted.encode(table)), np.where(y, 1, -1)
    nodes, weights = special.roots_hermitenorm(60)

    def loss(parameters):
        mean, sd = parameters[:8].reshape(2, 4), np.exp(parameters[8:]).reshape(2, 4)
        logits = X @ (mean[1] - mean[0]) + np.outer(nodes, np.sqrt(X**2 @ (sd**2).sum(axis=0)))
        fit = weights @ special.log_expit(sign * logits).sum(axis=1) / weights.sum()
        return ((mean**2 + sd**2 - 1) / 2 - np.log(sd)).sum() - fit

    ours = np.concatenate([fitted.posterior_["mean"], np.log(fitted.posterior_["sd"])], dtype=float)
    assert loss(ours) - optimize.minimize(loss, ours).fun < 0.2


def folds_and_candidates(rows, K=3, seed=0):
    """Two folds with their own picks, three candidates each, and columns of zeros as padding."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 7)) @ (np.eye(7) + 0.4)
    X[:, 6] = np.arange(rows) < 12  # a rare level, which a sample of rows could miss
    codes = (X[:, [0, 1, 6, 2, 3][:K]] + rng.gumbel(size=(rows, K))).argmax(axis=1)
    table = np.float32(np.vstack([with_bias(X).T, np.zeros(rows)]))
    shared = np.array([[0, 1, 2], [0, 3, -1]])
    own = np.array([[[-1, -1], [3, -1], [4, 7]], [[-1, -1], [1, 2], [7, -1]]])
    weights = np.float32(rng.integers(0, 4, (2, rows)))
    return Design(table[shared], table[own], one_hot(codes, K), weights), codes


def columns_of(design, f, s):
    return np.vstack([design.shared[f], design.own[f, s]]).astype(float)


@pytest.mark.parametrize("rows", [400, 30_000])  # the second takes a sample for its Hessian
@pytest.mark.parametrize("likelihood", ["categorical", "gaussian"])
def test_a_batch_of_modes_equals_separate_regressions(rows, likelihood):
    design, codes = folds_and_candidates(rows)
    fit = newton.find_mode(design, np.zeros((2, 3, 3), np.float32), LIKELIHOODS[likelihood], 1e-4)
    for f, s in np.ndindex(2, 3):
        X, w = columns_of(design, f, s).T, design.weights[f]
        if likelihood == "gaussian":
            plain, variance = (
                Ridge(fit_intercept=False).fit(X, design.targets.T, w),
                np.ones((rows, 3)),
            )
        else:
            plain = LogisticRegression(fit_intercept=False, tol=1e-10, solver="newton-cg")
            p = plain.fit(X, codes, w).predict_proba(X)
            variance = p * (1 - p)
        np.testing.assert_allclose(fit.q.mean[f, s], plain.coef_, atol=0.01)
        np.testing.assert_allclose(fit.q.scale[f, s], (1 + variance.T * w @ X**2) ** -0.5, 0.01)


@pytest.mark.parametrize("K", [2, 3, 5])
def test_the_bordered_step_is_that_of_each_models_whole_hessian(K):
    design, _ = folds_and_candidates(60, K)
    rng = np.random.default_rng(1)
    mean, gradient = np.float32(rng.normal(0, 0.3, (2, K, 3))), rng.normal(size=(2, 3, K, 5))
    gradient = np.float32(gradient - gradient.mean(axis=2, keepdims=True))
    steps = hessian.solver(design, mean, CATEGORICAL)(gradient)
    for f, s in np.ndindex(2, 3):
        p, plain = special.softmax(mean[f] @ design.shared[f], axis=0), np.eye(5 * K)
        for x, weight, q in zip(columns_of(design, f, s).T, design.weights[f], p.T, strict=True):
            plain += weight * np.kron(np.diag(q) - np.outer(q, q), np.outer(x, x))
        expected = np.linalg.solve(plain, gradient[f, s].ravel())
        np.testing.assert_allclose(steps[f, s].ravel(), expected, atol=1e-3)


def test_newtons_method_climbs_the_very_elbo_that_the_layers_compute():
    design, _ = folds_and_candidates(400)
    design = Design.of(design.shared, design.targets, design.weights)
    noise, zeros = row_noise(3, 400, 2**12), np.zeros((2, 1, 3, 3), np.float32)
    fit = newton.maximise_elbo(design, Posterior(zeros, zeros + 0.5), CATEGORICAL, noise, 0.01)
    by_the_layers = elbo(fit.q.at(slice(None), 0), design, noise, "categorical", Device())
    np.testing.assert_allclose(fit.trace[-1][:, 0], by_the_layers, atol=2e-3)
    assert (fit.trace[-1] > fit.trace[0] + 100).all()


@pytest.mark.parametrize("likelihood", ["categorical", "gaussian"])
def test_a_very_wide_table_is_solved_in_the_span_of_its_rows(likelihood, monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(12, 80)), np.arange(12) % 3
    X[1] = X[0]
    assert hessian.is_wide(1500, 20)
    sizes, real = [], hessian.inverse_cholesky
    monkeypatch.setattr(hessian, "inverse_cholesky", lambda A: sizes.append(A.shape[1]) or real(A))
    whole = tfs.VariationalClassifier(likelihood=likelihood).fit(X, y)
    assert sizes[-1] > 80
    monkeypatch.setattr(hessian, "is_wide", lambda D, n: n < D)
    spanned = tfs.VariationalClassifier(likelihood=likelihood).fit(X, y)
    assert sizes[-1] <= 2 * 12
    np.testing.assert_allclose(spanned.elbo_trace_, whole.elbo_trace_, rtol=1e-3)
    np.testing.assert_allclose(spanned.posterior_, whole.posterior_, atol=2e-3)
