"""The largest input that is read. Past a limit, the file is reported and the rest goes on."""

FILE_BYTES = 16 * 1024 * 1024
FILE_NODES = 1_000_000
NESTING = 150
EXPANDED_NODES = 2_000_000  # in one file, with every alias written out
