"""The commands of `comine`, by subject."""
