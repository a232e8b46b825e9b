"""The selector among scikit-learn's tools, and how it shows itself."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import tfs_toolkit as tfs
from tests.helpers import select


def declared_exceptions(estimator):
    declared = {"check_sample_weight_equivalence_on_dense_data": "weights are relative"}
    if getattr(estimator, "threshold", None) == "f1":
        declared["check_classifiers_train"] = "predict uses a threshold, not the argmax"
    return declared


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        tfs.TargetFocusedSelector(),
        tfs.TargetFocusedSelector(max_features=2, threshold="argmax"),
        tfs.VariationalClassifier(),
        tfs.MRMRSelector(2),
        tfs.RegressionSelector(2, cv=None),
    ],
    expected_failed_checks=declared_exceptions,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search(data):
    pipeline = make_pipeline(tfs.TargetFocusedSelector(cv=None), LogisticRegression())
    grid = {"targetfocusedselector__max_features": [1, 3]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="roc_auc").fit(*data)
    assert list(search.best_estimator_[:-1].get_feature_names_out()) == ["c", "b", "a"]

    alone = GridSearchCV(
        tfs.TargetFocusedSelector(), {"max_features": [1, 3]}, scoring="neg_log_loss"
    )
    assert alone.fit(*data).best_params_ == {"max_features": 3}


def test_transform_and_set_output(data):
    X, y = data
    X = X.assign(b=pd.cut(X["b"], 4).astype(str)).set_axis(X.index + 100)
    selector = select(X, y.to_numpy())
    assert selector.get_support(indices=True).tolist() == [6, 7, 8]
    assert isinstance(selector.transform(X), np.ndarray)
    frame = selector.set_output(transform="pandas").transform(X.iloc[:, ::-1])
    pd.testing.assert_frame_equal(frame, X[["c", "b", "a"]])
    frame = selector.set_output(transform="polars").transform(pl.from_pandas(X))
    assert frame.equals(pl.from_pandas(X[["c", "b", "a"]]))


def test_pickle_and_clone_after_the_keras_model_was_built(data):
    X, y = data
    selector = select(X, y)
    assert selector.model_ is selector.model_
    copy = pickle.loads(pickle.dumps(selector))
    np.testing.assert_array_equal(copy.predict_interval(X), selector.predict_interval(X))
    np.testing.assert_array_equal(copy.model_.weights[0], selector.model_.weights[0])
    pd.testing.assert_frame_equal(clone(selector).fit(X, y).path_, selector.path_)


def test_a_failed_fit_leaves_no_stale_model(data):
    X, y = data
    selector = select(X, y)
    with pytest.raises(ValueError, match="does not occur"):
        selector.set_params(focus="nobody").fit(X, y)
    with pytest.raises(NotFittedError):
        selector.predict(X)


def test_only_long_fits_show_a_progress_bar_and_never_in_a_log(data, capsys, monkeypatch):
    monkeypatch.setattr("tfs_toolkit.progress.DELAY", 0)
    select(*data, progress=True)
    tfs.evaluate(tfs.MRMRSelector(), *data, cv=2, repeats=1)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    select(*data, progress=False)
    assert capsys.readouterr() == ("", "")
    select(*data, progress=True)
    assert "Selecting" in capsys.readouterr().err
    monkeypatch.setattr("tfs_toolkit.progress.DELAY", 600)
    select(*data, progress=True)
    assert capsys.readouterr() == ("", "")


def test_a_result_shows_itself_with_labels_as_text(data):
    X, y = data
    selector = select(X.rename(columns={"a": "<script>x</script>"}), y.replace("ill", "<b>ill"))
    shown = selector._repr_mimebundle_()
    assert "<script>x</script>" in shown["text/plain"]
    assert "&lt;script&gt;" in shown["text/html"]
    assert "<img" in shown["text/html"]
    assert "<script>" not in shown["text/html"]
    assert "<b>" not in shown["text/html"]
    assert (
        "TargetFocusedSelector()" in tfs.TargetFocusedSelector()._repr_mimebundle_()["text/plain"]
    )
