"""Samples in, descriptors out. Nothing here reads or writes a file."""
