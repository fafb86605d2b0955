"""Single values, with no regard to the rest of the file."""
