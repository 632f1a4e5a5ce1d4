"""What fitted learners keep: linear weights, tree nodes and a neighbour index."""
