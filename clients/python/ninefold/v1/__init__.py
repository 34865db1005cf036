"""Generated from proto/ninefold/v1 by `make proto`."""
