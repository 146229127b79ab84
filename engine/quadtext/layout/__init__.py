"""Words into lines, and lines into reading order."""
