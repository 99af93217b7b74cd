"""Plans, layouts and days as plain values. No query runs here."""
