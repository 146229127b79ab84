"""The scheduler, and the back ends that run the networks."""
