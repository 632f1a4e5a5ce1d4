"""Figures as words, terminal tables and an HTML page."""
