"""function-kcl. The program runs in a confined worker; what it writes is put to use in the controller."""
