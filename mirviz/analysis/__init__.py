"""Facts worked out from one function: its flow, its values, its liveness, its costs."""
