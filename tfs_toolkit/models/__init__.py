"""A finished model, and the forms in which it leaves Python.

predictor.py   what a fitted selector and a loaded model both do
effects.py     odds ratios, or differences, in the columns' own units
equation.py    the whole model as a table of terms
points.py      rounds it to whole points, for card.py
participants.py  the picks' values in a cohort
storage.py     the file of `save`, which frozen.py loads
"""
