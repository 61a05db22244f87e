"""What a build says of itself: report.json, report.html and its display in Jupyter."""
