"""What the development scripts share. Python 3.11, standard library only."""
