"""From checkpoints to a model folder."""
