"""A module for each type of file. Each gives either records, or cells for `layouts` to make records of."""
