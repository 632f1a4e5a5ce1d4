"""The estimator protocol, checks of parameters, and threads."""
