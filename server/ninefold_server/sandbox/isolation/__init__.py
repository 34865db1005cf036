"""Namespaces, seccomp and cgroups around one program, whether a bot or a compiler."""
