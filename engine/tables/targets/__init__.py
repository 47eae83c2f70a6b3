"""The kinds of target. Each is one subclass of `base.Target`, in a file of its own."""

from jumpforest.engine.registry import import_modules

import_modules(__name__)
