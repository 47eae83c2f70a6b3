"""The live views: Bokeh models that are updated in place from a snapshot."""
