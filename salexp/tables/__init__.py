"""Users' files and frames in, coded columns out."""
