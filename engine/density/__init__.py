"""Density estimation after Silva, "PDF Estimation Methods" (2006). Equations keep its numbers."""

from jumpforest.engine.density.classifier import DensityClassifier
from jumpforest.engine.density.discriminant import ProjectionPursuitDiscriminant
from jumpforest.engine.density.parzen import ParzenDensity
from jumpforest.engine.density.pursuit import ProjectionPursuitDensity
from jumpforest.engine.density.support_vector import SupportVectorDensity

__all__ = [
    "DensityClassifier",
    "ParzenDensity",
    "ProjectionPursuitDensity",
    "ProjectionPursuitDiscriminant",
    "SupportVectorDensity",
]
