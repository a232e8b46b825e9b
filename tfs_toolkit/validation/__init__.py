"""How a selection would do on new rows, and the pages that hand it to a colleague.

evaluate.py      refits the whole procedure in folds, and gives an evaluation.py
validate.py      tests one frozen model, against any rivals.py, and gives a validation.py
performance.py   the figures, curves and subgroups that those two results share
page.py          the report and the printed card
calculator.py    the model as a page of questions
"""
