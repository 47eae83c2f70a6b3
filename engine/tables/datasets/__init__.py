"""The data sets that can be loaded by name: generated, bundled or downloaded."""
