"""The air end, as a ground's page sees and runs it over the link."""
