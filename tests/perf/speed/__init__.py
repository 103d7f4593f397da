"""kreplay's speed and scale, each beside a baseline in the same run. Run it with `make bench`."""
