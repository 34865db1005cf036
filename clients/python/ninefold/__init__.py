"""The Ninefold SDK."""
