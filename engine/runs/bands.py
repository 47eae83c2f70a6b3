"""The credible band that every curve is drawn with."""

BAND = 0.9
BAND_ENDS = (1 - BAND) / 2, (1 + BAND) / 2
