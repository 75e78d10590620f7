"""The ten networks of Dzieżyc et al. (2020), doi:10.3390/s20226535, and one for own branches."""
