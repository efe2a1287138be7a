"""Fit a model: the loop, EM, the training set and the thresholds."""
