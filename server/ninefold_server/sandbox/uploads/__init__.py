"""From what an author has on disk to a tree of files that is safe to store."""
