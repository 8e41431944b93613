"""Fitting the dictionary and the model to one organisation's own unlabelled notes."""
