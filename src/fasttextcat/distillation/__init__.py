"""A sentence encoder that teaches an ordinary text classifier, at training time only."""
