"""The files that commands write where figures are among them, such as a model's folder."""
