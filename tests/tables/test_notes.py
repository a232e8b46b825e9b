"""A note is a string that keeps its kind."""

import copy
import json
import pickle

import pytest

import tfs_toolkit as tfs
from tfs_toolkit.tables.notes import of_kind


@pytest.mark.parametrize("again", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_selector_keeps_the_kinds_of_its_notes(data, again):
    X, y = data
    selector = tfs.MRMRSelector(missing_values=[-777]).fit(X.assign(treated=y == "ill"), y)
    notes = again(selector).notes_
    assert json.loads(json.dumps(notes)) == selector.notes_
    assert of_kind(notes, "idle code") == ["No cell holds the missing code -777."]
    [leak] = of_kind(notes, "leak")
    assert "'treated'" in leak
    assert copy.copy(leak).kind == "leak"


def test_wording_does_not_make_a_kind():
    assert of_kind(["Likely leak: only words."], "leak") == []
