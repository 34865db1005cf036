"""Translation between the model and what travels: protobuf messages and files."""
