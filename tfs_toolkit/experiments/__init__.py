"""Selectors set against one another: on any table, and on the paper's four."""
