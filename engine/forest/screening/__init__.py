"""Quick scores of columns, pairs and triples against the target."""
