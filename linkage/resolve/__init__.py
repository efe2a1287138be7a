"""What pairs mean for one another: the one-to-one constraint, clusters and households."""
