"""Results as words, terminal tables, notebook output and an HTML page."""
