"""The app and the command line. Both drive the engine and compute no mathematics."""

__all__: list[str] = []
