"""Model files, pickles and atomic writes."""
