"""What can be learned about a chain from its steps."""
