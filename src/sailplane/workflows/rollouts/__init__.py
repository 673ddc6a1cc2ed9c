"""`sailplane rollout`: reads the rollouts of Compositions, approves them and undoes them."""
