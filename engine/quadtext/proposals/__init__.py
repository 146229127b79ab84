"""FAST text proposals: MSER regions, grouped by single linkage and ranked."""
