"""`ninefold worker`: a process that hosts and referees, and its agent, which is a Dask worker."""
