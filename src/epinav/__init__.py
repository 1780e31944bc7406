"""Robot navigation that knows where its learned perception is wrong."""
