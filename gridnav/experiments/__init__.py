"""Whole experiments, for Python and the command line alike: compare, probe and ladder."""
