"""A result as a reply, a file or a picture."""
