"""The daemon: its services, the life of each study, and the worker processes."""
