"""The contract that a function fulfils, and the driver that runs functions in order."""
