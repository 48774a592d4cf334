"""Publishing a session's journal to Kafka."""
