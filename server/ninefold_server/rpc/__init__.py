"""The gRPC face of the arena: it translates, and decides nothing."""
