"""Reading a path, here or on a cluster."""

from pathlib import Path

from comine.lattice import Records
from comine.readers.options import ReadOptions
from comine.readers.shards import read_all
from comine.readers.source import Notes


def load(path: Path, options: ReadOptions, cluster: str | None = None) -> tuple[Records, Notes]:
    """`path` is a file, a glob or a folder."""
    if cluster is None:
        return read_all(path, options)
    from comine.cluster.records import read_on_cluster

    return read_on_cluster(cluster, path, options)
