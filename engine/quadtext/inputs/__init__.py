"""From a file's bytes to upright RGB pages."""
