"""Files in and out: finding, decoding, embedded tags, tag tables and exports. Nothing here knows the database."""
