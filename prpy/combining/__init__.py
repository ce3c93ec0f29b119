"""Combining rules, ensembles and stacked generalisation."""
