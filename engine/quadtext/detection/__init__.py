"""Default boxes, decoding and the cascaded NMS."""
