"""The bridge to scikit-learn. Read in this order:

foreign     its estimators as mappings
estimators  mappings as its estimators
parameters  a mapping's options under its names
"""
