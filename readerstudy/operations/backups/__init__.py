"""A backup is a folder of rows, stored files and keys, with a manifest of their checksums."""
