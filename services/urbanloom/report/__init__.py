"""One offline HTML page from a study's output folder."""
