"""The Player interface, the enforcement of clocks, and the game loop."""
