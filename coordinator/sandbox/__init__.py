"""Real sites on one machine, for `simulate`, the demo and Compose."""
