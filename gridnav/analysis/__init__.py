"""Analysing: from stored runs to cells, curves, intervals and tests."""
