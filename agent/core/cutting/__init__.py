"""From a sensor's frames to its windows and looks."""
