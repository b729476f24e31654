"""Sphinx settings. Every vignette runs in the build, and an error in one fails it."""

import ptmess

project = "ptmess"
release = ptmess.__version__
copyright = "the ptmess contributors"
extensions = ["myst_nb", "numpydoc", "sphinx.ext.autodoc"]
exclude_patterns = ["_build"]

myst_heading_anchors = 3
nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_timeout = 300
nb_output_stderr = "remove"

autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False

html_theme = "pydata_sphinx_theme"
html_title = "ptmess"
html_show_sourcelink = False
html_theme_options = {
    "navbar_center": [],
    "secondary_sidebar_items": {"**": [], "api": ["page-toc"]},
    "show_toc_level": 2,
}
html_sidebars = {"**": ["contents.html"]}
html_static_path = ["_static"]
html_css_files = ["outputs.css"]
templates_path = ["_templates"]
