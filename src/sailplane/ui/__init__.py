"""`sailplane ui`: a page that shows the objects of a cluster, and changes none.

`watches` turns each object into a row of `status_cache`, and the browser follows those rows by long polling. It builds
the trees, the search and the graph from them. What is too large or too slow for a row (causes, events, YAML, drift) is
read when an object is selected. Whatever goes to the browser has passed `masking`.
"""
