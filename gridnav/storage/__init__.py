"""Storing: runs, their journals, the plans of experiments, and reading what they hold."""
