"""Light records of a chain's steps, and conditions on them."""
