"""Files and frames in. `files.read_records` picks the reader by extension and layout."""
