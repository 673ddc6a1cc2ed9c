"""provider-kubernetes: any object, in any cluster."""
