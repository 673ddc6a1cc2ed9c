"""`sailplane validate`: the mistakes that files hold, found with no cluster."""
