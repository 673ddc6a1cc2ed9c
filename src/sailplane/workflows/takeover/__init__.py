"""`sailplane takeover`: the steps before replacing Crossplane with Sailplane, and before going back."""
