"""The calculator: a web page that puts a patient to a model. Only `page` and `server` need Shiny."""
