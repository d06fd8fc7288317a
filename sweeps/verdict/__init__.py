"""Whether one arm translates better than another, allowing for the luck of seeds and of the test set."""
