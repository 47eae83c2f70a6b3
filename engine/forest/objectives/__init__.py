"""The laws that a chain can sample: each an energy, its diffusion, and a prior on forests."""
