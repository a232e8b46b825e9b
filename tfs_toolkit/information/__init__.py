"""Mutual information, and the minimum-redundancy maximum-relevance (MRMR) ranking built on it.

    binning.py      columns -> small whole numbers
    independence.py the test that decides whether a cell is split
    patterns.py     the tests of a whole table: unevenness, a trend, a fine pattern
    effective.py, groups.py    what weighted and grouped rows are worth
    partition.py    the adaptive estimate for one pair (Darbellay and Vajda, 1999)
    ranking.py      the greedy ranking (Ding and Peng, 2005), and its scores
    stopping.py     where a ranking stops adding information
    cells.py        a partition in the user's units
    core.py         from a user's table to a ranking
    functions.py, selector.py, mutual.py    the public faces

The inner loops are compiled by Numba, and cached on disk. Numba notices an edit only to the file
that holds a function, not to those it calls: after editing one, delete `__pycache__` here.
"""
