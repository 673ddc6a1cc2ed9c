"""`sailplane demo`. In the checkout, `network` is a link to `examples/network`; the wheel holds the files."""
