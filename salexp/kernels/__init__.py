"""What compiled code is made of: compiling, lanes, packed samples and random bits."""
