"""From a recipe and an image to a table, and the model file that keeps both."""
