"""What a study asks and discloses. Nothing here loads numba, so the daemon and `--help` can use it."""
