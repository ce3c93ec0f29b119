"""The language: datasets, the three kinds of mapping, and how they compose."""
