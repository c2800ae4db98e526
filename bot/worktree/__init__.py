"""Finds, reads and writes files on the user's disk."""
