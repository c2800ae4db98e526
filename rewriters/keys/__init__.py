"""Rules about the keys of mappings."""
