"""Everything with a side effect: the CLI, the service, git and the forges."""
