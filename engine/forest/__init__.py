"""Gadat's jump diffusion on forests of features: its chain, objectives, moves and checks."""

from jumpforest.engine.registry import import_modules

# `Settings` checks the names of moves and losses, so they are registered before any is made.
import_modules(f"{__name__}.moves")
import_modules(f"{__name__}.subsets.losses")
