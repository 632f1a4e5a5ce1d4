"""From files to batches of records."""
