"""`sailplane ui`: a page that shows the objects of a cluster, and changes none."""
