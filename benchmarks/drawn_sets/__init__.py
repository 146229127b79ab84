"""Validation sets of the kinds that no public set here covers."""
