"""What a user asked for in, a verb's settings out. Hydra is loaded only where there are files to compose.

`settings` has the entry points. It has `configs` compose the root, a study and the groups, which `files`
reads; lays the overrides on top; and has `interpolation` resolve each `${...}`.
"""
