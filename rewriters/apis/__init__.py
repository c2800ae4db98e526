"""Old API versions: the table, the conversions, and the rules that use them."""
