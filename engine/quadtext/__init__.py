"""quadtext reads text in photos. `quadtext.reader.Reader` is the library's front door."""

from quadtext.privacy import opt_out_of_telemetry

__version__ = "0.1.0"

opt_out_of_telemetry()
