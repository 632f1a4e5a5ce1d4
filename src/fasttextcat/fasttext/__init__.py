"""Runs the supervised models that fastText trained, with its answers."""
