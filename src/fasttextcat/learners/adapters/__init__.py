"""Learners that give another estimator the interface of the package's own."""
