"""A music tagger that learns your vocabulary from your collection."""
