"""A PDF's pages as pictures: the route that needs the parsers."""

from citewell.aws.gateway import api_handler

handler = api_handler("pages")
