"""Whatever people have, as an array and its number format."""
