"""The ways in and out: scikit-learn, Dask and saved files, a folder each."""
