"""The plant through Kafka: the summaries that sensors publish, and the machines that are judged from them."""
