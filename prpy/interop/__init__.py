"""scikit-learn, and saved files."""
