"""Mappings that make new features."""
