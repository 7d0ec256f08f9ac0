"""The features of Zambelli (2015), chapter 4, which `features = "thesis"` reproduces."""
