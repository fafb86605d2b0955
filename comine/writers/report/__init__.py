"""report.html: one page that needs nothing else. docs/report.md says how to read it."""

from comine.writers.report.page import render_report as render_report
