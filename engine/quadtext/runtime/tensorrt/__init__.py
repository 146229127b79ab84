"""The tensorrt back end."""
