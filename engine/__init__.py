"""The mathematics of jumpforest. Nothing here imports Panel, Bokeh or HoloViews."""
