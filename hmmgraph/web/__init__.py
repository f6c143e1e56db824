"""Pages for people: the review app and the evaluation report."""
