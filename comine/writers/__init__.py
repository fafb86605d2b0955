"""Results out: data files, the report and the summary in a terminal."""
