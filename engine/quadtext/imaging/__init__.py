"""From bytes to upright pages, detector inputs and word crops."""
