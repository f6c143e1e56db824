"""The tagger as functions of arrays. Nothing here reads a file or a database."""
