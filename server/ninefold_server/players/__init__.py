"""One Player for each way of reaching a bot."""
