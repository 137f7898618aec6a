"""One reader for each file format. `readers.py` lists them in the order that they are tried."""
