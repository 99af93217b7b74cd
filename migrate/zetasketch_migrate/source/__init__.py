"""Exports and staging tables, each as a query that gives its rows unchanged."""
