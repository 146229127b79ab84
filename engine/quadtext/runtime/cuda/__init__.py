"""The cuda back end. The tensorrt back end shares all of it but `eager`."""
