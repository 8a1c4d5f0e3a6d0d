"""From an image file to hung pixels, grey-scale tables and display levels. Needs no Django."""
