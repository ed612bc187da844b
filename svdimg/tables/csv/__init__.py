"""Reads and writes CSV files as spreadsheets do."""
