"""The formats of competitions: their draws, results and tie-breaks."""
