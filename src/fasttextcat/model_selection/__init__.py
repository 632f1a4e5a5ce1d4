"""Cross-validation, tuning and comparing."""
