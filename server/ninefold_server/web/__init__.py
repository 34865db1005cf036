"""The web site: pages, live games and read-only JSON. Who may do what is decided in arena."""
