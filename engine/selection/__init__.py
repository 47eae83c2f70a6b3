"""Feature selection for an analyst's table: a fit of the chain, and what is read from it."""
