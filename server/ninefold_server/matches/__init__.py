"""Playing games between local bots, with no server."""
