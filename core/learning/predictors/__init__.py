"""What a model file stores: a few arrays each, and a way to predict from them without scikit-learn."""
