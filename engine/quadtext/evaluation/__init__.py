"""Scores for detection and for end-to-end reading."""
