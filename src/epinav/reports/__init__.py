"""Pages for people: one HTML file each, which works offline."""
