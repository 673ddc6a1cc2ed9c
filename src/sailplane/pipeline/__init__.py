"""The contract that a function fulfils, and the code that runs functions in order."""
