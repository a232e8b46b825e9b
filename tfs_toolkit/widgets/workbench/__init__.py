"""The workbench: from a table to a short list of measurements, by pointing and clicking.

A notebook may save the widgets' state, so no row of the table is ever put in one.
"""
