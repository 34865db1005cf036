"""From an upload to a bot that is ready to launch."""
