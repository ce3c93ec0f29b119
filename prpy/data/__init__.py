"""Making, sampling and reading datasets."""
