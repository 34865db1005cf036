"""The checker that tells whether a bot speaks its dialect correctly."""
