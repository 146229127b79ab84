"""All that the cuda and tensorrt back ends share."""
