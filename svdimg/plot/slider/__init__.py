"""The web page with a rank slider."""
