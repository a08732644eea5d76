"""The bridge: MQTT messages in, records on the frames topic out."""
