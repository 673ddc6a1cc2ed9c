"""One package for each provider, with its `PROFILE`. A provider without one gets the default `Profile`."""
