"""Saved files. Read in this order:

archive   `prsave` and `prload`
codec     objects as JSON and arrays
storable  the types and routines that a file may name
pickles   the names under which older pickles look for them
"""
