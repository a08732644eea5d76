"""What a sensor's past says is normal for it, in a form that outlasts changes of its gain and its configuration."""
