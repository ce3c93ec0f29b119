"""Classifiers: a file or a folder for each family, with its kernels.

`confidences` (sigmoid scaling) and `multiclass` (one class against the rest) serve several of them.
"""
