"""Signal features, the two monitors and the cutter plan. `mpcsim.Supervised` wraps an environment in them."""
