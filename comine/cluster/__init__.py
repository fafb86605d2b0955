"""Records that stay on a Dask cluster, inside the site. Supports add up over shards, so it is just a counter."""
