"""Datasets whose rows stay in Dask chunks. Read in this order:

pieces       the recipe for one chunk, and a pass over all of them
chunked      the dataset
collections  making one of a Dask array or DataFrame
"""
