"""Predictions from files to files, for a whole corpus in one call."""
