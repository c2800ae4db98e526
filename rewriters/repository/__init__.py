"""A read-only view of the files, for rules to look at."""
