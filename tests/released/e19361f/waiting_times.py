"""A likelihood of your own: waiting times, which are exponential about their mean.

jumpforest check waiting_times.py
jumpforest select visits.csv --plugin waiting_times.py --likelihood waiting_time
"""

import numpy as np

from jumpforest.engine import CustomLikelihood


class WaitingTime(CustomLikelihood):
    def log_density(self, y, score):
        return -score - y * np.exp(-score)

    def mean(self, score):
        return np.exp(score)

    def draw(self, score, rng):
        return rng.exponential(np.exp(score))
