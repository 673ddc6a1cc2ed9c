"""provider-kafka: topics and ACLs, over the Kafka protocol."""
