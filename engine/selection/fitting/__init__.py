"""One fit: plan the chains, run them, and summarise what they saw."""
