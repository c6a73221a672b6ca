"""Speed and memory, as ratios measured side by side. Run with `make bench`."""
