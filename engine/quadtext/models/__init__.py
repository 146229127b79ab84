"""The networks in PyTorch: tensors in, raw tensors out."""
