"""quadtext reads text in photos. `quadtext.reader.Reader` is the library's front door."""

__version__ = "0.1.0"
