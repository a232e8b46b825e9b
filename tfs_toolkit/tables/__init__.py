"""From a user's table to checked, encoded columns. Nothing here knows about a selector."""
