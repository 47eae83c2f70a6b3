"""Density estimation and projection pursuit (Silva 2006)."""
