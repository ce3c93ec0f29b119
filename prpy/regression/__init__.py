"""Predicting real targets."""
