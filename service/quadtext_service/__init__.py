"""The HTTP service and the `quadtext` command."""
