"""`sailplane takeover`: what surrounds the swap of Crossplane's controllers for ours, and back."""
