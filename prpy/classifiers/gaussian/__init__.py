"""Classifiers that model each class by normal densities. Read in this order:

normal         `ldc`, `qdc` and `udc`
covariances    from a scatter matrix to a covariance that can be inverted
leave_one_out  their leave-one-out outputs in closed form
means          `nmc`, `nmsc` and `quadrc`
mixtures       `mogc` and `gaussm`
em             expectation maximisation, which fits the mixtures
"""
