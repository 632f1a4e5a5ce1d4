"""The Python side of the solvers: blocks of classes, hard negatives, Newton's method."""
