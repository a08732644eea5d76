"""Recordings and synthetic machines sent to Kafka, as sensors would send them."""
