"""The leaves that a rule may have, the prior on rules, and proposals of them."""
