"""One class a decoder: its kernel, cost, memory and score, and which bounds apply to it."""
