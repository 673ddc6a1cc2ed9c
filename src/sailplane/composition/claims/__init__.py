"""Claims: namespaced objects that each stand for one XR."""
