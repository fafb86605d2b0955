"""The measurements of docs/performance.md. `make bench DATA=FOLDER` runs them and rewrites its tables."""
