"""A user's own moves, energies and losses. They belong to the chains that are given them."""
