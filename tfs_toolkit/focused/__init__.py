"""A greedy search for the features that tell most about one class.

    algorithm.py    Algorithm 1
    candidates.py   which features may be picked, and in what order of preference
    diversity.py    eq. 10-11
    screen.py       the shortlist, from the quick estimates.py of each candidate's gain
    trials.py       a model for each candidate on the shortlist
    evidence.py     what those models gain
    clusters.py     how far groups and weights overstate that
    stopping.py     how much evidence earns a place, which bar.py keeps up to date
    panels.py       what a panel adds to the value of its first member
    heldout.py      the figures of `path_`
    path.py         runs Algorithm 1 until it is time to stop
    details.py      finer curves, for the final model
    substitutes.py  what is lost by swapping a pick for one of its stand_ins.py
    greedy.py       a whole fit, which selector.py offers for classes, and regression.py for numbers

Classes are renumbered here so that the focus is class 0. Cross-validation repeats the search in
each fold, and the F folds run side by side, on the first axis of each array. Fold 0 is the search
whose picks are reported. Shapes are otherwise as in `tfs_toolkit.bayes`.
"""
