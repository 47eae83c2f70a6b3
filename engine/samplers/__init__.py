"""A user's own sampler: how it is run, and how it is checked. Nothing here knows of trees."""
