"""Which parts of a page the networks see, and what is made of their answers."""
