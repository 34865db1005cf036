"""The starter bots that `ninefold new` writes."""
