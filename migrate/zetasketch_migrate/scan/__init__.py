"""Reads a source to choose its layout, check its rows and sum up its days."""
