"""The book's explorers, one to a file. `inputs.py` and `marks.py` hold what several share."""
