"""Which language an upload is in, and how this machine builds and runs it."""
