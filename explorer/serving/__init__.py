"""Serving the app: from the command, a script or a notebook."""
