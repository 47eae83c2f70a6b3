"""The run of a user's sampler, or of another program, as the app holds it."""
