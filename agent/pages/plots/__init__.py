"""The charts and images of a sensor, as geometry that the templates draw."""
