"""What runs the two networks."""
