"""The processes in which users' code runs."""
