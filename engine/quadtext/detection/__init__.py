"""Finding words: the image pyramid, tiles, default boxes, the cascaded NMS and the heat map."""
