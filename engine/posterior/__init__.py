"""What the chains' draws say: probabilities, predictions, and a short list of features."""
