"""From checkpoints to a model folder. Needs the train extra."""
