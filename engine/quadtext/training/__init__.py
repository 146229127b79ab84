"""Samples, losses and the training loop. Needs the train extra."""
