"""Runs `correct`: estimates the true priors of data that a model has labelled."""
