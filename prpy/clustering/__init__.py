"""Grouping objects that have no labels."""
