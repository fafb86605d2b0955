"""From a table to records, in each way that a table can hold them."""
