"""Builds and games on other machines.

Dask never shares a process with a clock. At each end it runs in a child, behind a pipe:

    Cluster -- link == scheduler == agent -- worker
"""
