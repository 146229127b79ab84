"""The routes: thin handlers over `Processor`."""
