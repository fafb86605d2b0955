"""The commands of `comine-party`, by subject."""

from comine.console import home_option

home = home_option("~/.comine-party")
