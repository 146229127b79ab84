"""The CPU back end, on OpenVINO."""
