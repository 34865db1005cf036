"""The child of an arena or a match that holds its Dask client."""
