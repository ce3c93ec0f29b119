"""Measures, experiments and their results."""
