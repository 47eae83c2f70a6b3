"""The tabs of a user's sampler, or of another program's run."""
