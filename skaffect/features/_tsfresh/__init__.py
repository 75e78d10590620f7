"""`TsfreshFeatures` and its parts."""
