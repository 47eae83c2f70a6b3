"""The mathematics of jumpforest. Nothing here imports Panel, Bokeh or HoloViews.

The names in `__init__.pyi` are the public interface. The modules below are not part of it. Each
name is imported when it is first used, so that checking a sampler loads no compiler.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
