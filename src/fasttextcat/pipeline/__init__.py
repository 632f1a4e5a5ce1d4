"""From labelled texts to a fitted pipeline, and from that to answers."""
