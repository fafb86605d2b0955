"""Files and Python objects in, records out. Each line imports only from the lines below it.

    shards, objects     a file, a glob or a folder; a Python object
    folders             many files as one table, or as one set of records
    files               picks the reader by the type of the file and the layout
    finishing, kinds    the checks and remarks that all records get, and what differs between baskets and graphs
    formats/            a module for each type of file, which gives records or a table
    layouts/            from a table to records
    recipe_file, recipe a site's own changes to its table
    date_columns, table columns of text
    source, options     the file that is being read, and what the user said about it
    cells/              single values: their text, numbers, dates and lists

One rule holds throughout: a record never changes how another is read. Where the records do settle a choice, the
reader either refuses, or calls `Notes.settled_by_records` with the option that would state it, which bars a release.
"""
