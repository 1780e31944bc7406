"""Many races, flights or walks, on local processes or on Ray, kept as they finish and compared."""
