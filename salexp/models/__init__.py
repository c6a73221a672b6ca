"""The model type, its families and sampling."""
