"""Plans for any world: a search for the way, then a curve of as many pieces as that way needs."""
