"""The parsers of file formats, which the readers and the data sets' loaders share."""
