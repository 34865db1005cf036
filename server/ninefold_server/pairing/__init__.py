"""Who plays whom, and from which opening. No I/O."""
