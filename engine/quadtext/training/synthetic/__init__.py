"""Synthetic words and scenes."""
