"""What the commands do. `cli` imports each of these only when its command is run."""
