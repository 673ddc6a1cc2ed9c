"""provider-gitlab, on the GitLab plugin."""
