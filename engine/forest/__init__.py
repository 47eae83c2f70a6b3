"""Gadat's jump diffusion on forests of features: its chain, objectives, moves and checks."""
