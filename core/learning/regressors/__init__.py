"""The learners of a value, by name. Listing them loads nothing heavy."""

HEIGHT_FORMS = ("height", "log_height", "height_origin")
REGRESSORS = {
    "auto": "The simplest method that does well on inner folds",
    "neural_network": "Neural network",
    "svr": "Support vector regression",
    "random_forest": "Random forest",
    "linear": "The best linear model",
    "ridge": "A line on all features",
    "height_origin": "A line on height, through the origin",
    "height": "A line on height",
    "log_height": "A line on the logarithm of height",
}
