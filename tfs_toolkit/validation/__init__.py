"""How a selection would do on new rows, and the report that tells a colleague."""
